/* Entries in a config's mounts that create a file: the types "text" and "copy", and the option copy-symlink. */
#pragma once

#include "linux/mount/root_path.h"

/*
 * On one of the container's own mounts this creates an ordinary file, in place of any that was there. In a directory
 * from the host nothing is written: the file is mounted read-only over an existing file or link. That needs a writable
 * root of the container's own.
 */
int made_file_from_text(const struct root *root, const char *path, const char *text);

/* The same with the content, mode and times of `source`, an O_PATH descriptor. */
int made_file_from_copy(const struct root *root, const char *path, int source);

/* Creates a link with the same target as `source`, an O_PATH descriptor of a link. An equal link may be there. */
int made_file_from_link(const struct root *root, const char *path, int source);
