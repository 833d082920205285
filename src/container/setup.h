/* What a container's first process does before it becomes the workload. */
#pragma once

#include "container/launch.h"

/* Runs in the child, inside the new namespaces. Returns only on failure. */
int setup_container(struct launch *launch);
