/* The host's cgroup hierarchies, and our rights over them. Private to src/cgroup. */
#pragma once

#include "cgroup/cgroup.h"

#define CGROUP_ROOT "/sys/fs/cgroup"

struct cgroup_dirs LIST(struct cgroup_dir);

/* Whether we are root of the whole machine, not just of a user namespace. */
bool we_are_host_root(void);

/* The user whose systemd manager serves us, or 0 for the system's. */
int host_manager_user(uid_t *user);

/* The mounted hierarchies, each with the cgroup of `pid` (0 for ourselves) as a path from its root. */
int host_hierarchies(pid_t pid, struct cgroup_dirs *hierarchies);

/* The absolute path of a cgroup in the hierarchy of that name. */
char *host_path(const char *hierarchy, const char *cgroup);
