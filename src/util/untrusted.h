/*
 * Files that a sandbox may have made or replaced. No symbolic link is followed, anywhere in `path`. If `top` is a
 * directory descriptor, `path` is relative, and can neither leave that directory nor enter a mount. If `top` is
 * AT_FDCWD, `path` is a host path whose links have been resolved already.
 */
#pragma once

#include "util/common.h"

/* With O_PATH | O_NOFOLLOW, a link at the end of the path is opened as itself. */
int untrusted_open(int top, const char *path, int flags);

/* Opens the directory that holds `path`, for the system calls that take a directory and a name. */
int untrusted_open_parent(int top, const char *path);

/* Opens a regular file for reading. Anything else is refused unopened, so no FIFO blocks us and no device wakes. */
int untrusted_open_file(int top, const char *path);

/* Reads a regular file of at most `limit` bytes. Returns 1, or 0 if there is no such file, or -1. */
int untrusted_read(int top, const char *path, size_t limit, struct bytes *content);

/* Reads the target of a symbolic link. */
int untrusted_read_link(int top, const char *path, struct bytes *target);

/* Waits until a regular file or a directory is on the disk. */
int untrusted_sync(int top, const char *path);
