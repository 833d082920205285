/*
 * The host's /proc, reached through a descriptor that is opened before the container exists. Labels, sysctls and id
 * maps are written through that descriptor, so nothing that a container mounts can redirect the writes
 * (CVE-2019-16884, CVE-2025-52881). Paths are relative to /proc, such as "self/oom_score_adj".
 */
#pragma once

#include "util/common.h"

/* Returns the descriptor, and opens it on first use. A child inherits it, so call this before the root changes. */
int procfs(void);

/* Closes the descriptor, which no workload may hold. */
void procfs_close(void);

/* Writes `value` in one call, and refuses a path that leaves procfs through a mount or a magic link. */
int procfs_write(const char *path, const char *value);

/* Opens one of a process's magic links, such as "ns/net" or "root". */
int procfs_open_link(pid_t pid, const char *name, int flags);

/* Returns the path of `fd`, or "" if it is unknown. The path may be stale, so compare it but never open it. */
const char *procfs_path_of(int fd);

/* Reads the time at which a process started, in clock ticks since boot. */
int procfs_start_time(pid_t pid, uint64_t *ticks);
