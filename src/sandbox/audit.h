/* The runtime's own lines in the audit log. Each call does nothing for a config with no agentRunc.audit. */
#pragma once

#include "audit/audit.h"
#include "container/container.h"

/* For audit_write. The container has its record and its config. Leaves -1 in *log if there is no log. */
int audit_open(const struct container *container, int *log);

/* Opens the log for one event, and fills in its id. */
int audit_record(const struct container *container, enum audit_room room, struct audit_event event);
