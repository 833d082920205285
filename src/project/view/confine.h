/* How the server and the replayer give up privilege: first the user and the capabilities, then files and calls. */
#pragma once

#include <sys/types.h>

#include "util/list.h"

/* Becomes that user and group for good, with the capabilities that root had. */
int confine_become(uid_t uid, gid_t gid);

/*
 * Drops every capability. In a user namespace of our own the one that overrides file modes is kept, where it holds for
 * this user's files alone: the kernel has checked the sandbox's access already.
 */
int confine_capabilities(bool in_own_namespace);

/* Leaves only these directories in reach, and only the system calls that work on files. There is no network. */
int confine_files_and_calls(struct strings readable, struct strings writable);

/* A path that leads to an open descriptor. */
const char *confine_path_of(int fd);
