/*
 * Forks the process that will become the workload. A short-lived go-between joins the existing
 * namespaces and then creates it in the new ones, since a pid namespace can only be entered by birth.
 */
#pragma once

#include "container/launch.h"

/*
 * The child waits for spawn_release, enters its cgroup, and runs `body`, which returns only on failure.
 * The caller may work in between begin and wait; after that launch->pid and pidfd are set.
 */
int spawn_begin(struct launch *launch, int (*body)(struct launch *launch), pid_t *go_between);
int spawn_wait(struct launch *launch, pid_t go_between);
int spawn_release(const struct launch *launch);
