/* The "text" and "copy" mount types: a file of our making, which never lands on the host. */
#pragma once

#include "linux/mount/root_path.h"

/*
 * On one of the container's own mounts it is an ordinary file, in place of any that was there. Elsewhere
 * it is mounted, read-only, over an existing file or link; that takes a writable root of the container's own.
 */
int made_file_from_text(const struct root *root, const char *path, const char *text);

/* The same with the content, mode and times of `source`, an O_PATH descriptor. */
int made_file_from_copy(const struct root *root, const char *path, int source);
