/* The child's last steps before the workload, which are the same for a first process and for an exec. */
#pragma once

#include "container/launch.h"

/* Leaves the caller's session (CVE-2017-5226). If the process has a terminal, *peer is set to its end of it. */
int workload_open_session(const struct launch *launch, int root, int *peer);

/* Inside the container's root: gives up all that the workload may not have, waits for START, and executes it. */
int workload_run(struct launch *launch);
