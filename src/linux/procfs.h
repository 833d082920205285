/*
 * The host's /proc, held by a handle from before any container existed. Labels, sysctls and id maps
 * go through it, so nothing that a container mounts can catch them (CVE-2019-16884, CVE-2025-52881).
 * Paths are relative, such as "self/oom_score_adj".
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Opens the handle on first use. A child inherits it, so call this before the root changes. */
int procfs(void);

/* Closes the handle, which no workload may hold. */
void procfs_close(void);

/* One write, to a file that is really the kernel's. */
int procfs_write(const char *path, const char *value);

/* Opens one of a process's magic links, such as "ns/net" or "root". */
int procfs_open_link(pid_t pid, const char *name, int flags);

/* Where our descriptor lies, for comparing and never for opening. Empty if that cannot be told. */
const char *procfs_path_of(int fd);

/* When a process started, in ticks since boot. */
int procfs_start_time(pid_t pid, uint64_t *ticks);
