/*
 * Creates the process that will become the workload. A short-lived intermediate process joins the existing namespaces
 * and then clones that child into the new ones, since a process cannot change its own pid namespace.
 */
#pragma once

#include "container/launch.h"

/*
 * Sets launch->pid, pidfd and channel. The child waits for spawn_release, enters its cgroup, and runs `body`, which
 * returns only on failure.
 */
int spawn_child(struct launch *launch, int (*body)(struct launch *launch));
int spawn_release(const struct launch *launch);
