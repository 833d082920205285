/* The runtime's own lines in the audit log. These calls do nothing if the config names no audit directory. */
#pragma once

#include "audit/audit.h"
#include "container/container.h"

/* Opens the log for audit_write, or sets *log to -1 if there is none. The record and the config must be loaded. */
int audit_open(const struct container *container, int *log);

/* Writes one event, with the container's id filled in. */
int audit_record(const struct container *container, enum audit_room room, struct audit_event event);
