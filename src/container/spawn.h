/*
 * Creates the process that will become the workload. A short-lived go-between joins the existing
 * namespaces and then creates it in the new ones, since a pid namespace can only be entered by birth.
 */
#pragma once

#include "container/launch.h"

/*
 * Sets launch->pid, pidfd and channel. The child waits for spawn_release, enters its cgroup, and runs `body`, which
 * returns only on failure.
 */
int spawn_child(struct launch *launch, int (*body)(struct launch *launch));
int spawn_release(const struct launch *launch);
