/*
 * Forks the process that will become the workload. A short-lived go-between joins the existing
 * namespaces and then creates it in the new ones, since a pid namespace can only be entered by birth.
 */
#pragma once

#include "container/launch.h"

/*
 * The child waits for spawn_release, enters its cgroup, and runs `body`, which returns only on failure.
 * `pid` is the go-between. The caller may work until spawn_wait, which sets launch->pid and pidfd.
 */
int spawn_begin(struct launch *launch, int (*body)(struct launch *launch), pid_t *pid);
int spawn_wait(struct launch *launch, pid_t pid);
int spawn_release(const struct launch *launch);
