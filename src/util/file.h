/* Whole files and directories. `at` is a directory descriptor, or AT_FDCWD. After a failure errno tells why. */
#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#include "util/bytes.h"
#include "util/list.h"

/* Reads a regular file of at most `limit` bytes. Anything else, such as a FIFO, fails without blocking. */
int file_read(int at, const char *path, size_t limit, struct bytes *content);

/* The same for a file that need not exist. Returns 1, or 0 if it does not, or -1. To be denied is a failure. */
int file_read_optional(int at, const char *path, size_t limit, struct bytes *content);

/* Reads `fd`, which may be a pipe, to its end. `name` is for messages. */
int fd_read_all(int fd, const char *name, size_t limit, struct bytes *content);

/* The same for a file whose size is known, which is quicker, and fails at once if that size is above the limit. */
int fd_read_sized(int fd, const char *name, size_t expected, size_t limit, struct bytes *content);

/* Writes all of `data`. Leaves the message to the caller, who knows what is being written. */
int fd_write_all(int fd, const void *data, size_t size);

/* Gives an existing kernel control file its value, in one write. */
int file_set(int at, const char *path, const char *value);

/* Creates or replaces a file, so that a reader sees all of the old or all of the new. */
int file_replace(int at, const char *path, const void *data, size_t size, mode_t mode);

/* openat2, with O_CLOEXEC added. Leaves the message to the caller. */
int file_open_resolved(int at, const char *path, int flags, uint64_t resolve);

/* Creates a directory and its missing parents. */
int dir_create(const char *path, mode_t mode);

/* Opens a directory, creating it if need be, and refuses one that another user owns or can write. */
int dir_open_private(const char *path);

/* Reads entries one at a time, without "." and "..". When dir_next returns NULL, errno is 0 unless it failed. */
DIR *dir_open(int at, const char *path);
const struct dirent *dir_next(DIR *dir);

/* The names in a directory, in no order, without "." and "..". */
int dir_list(int at, const char *path, struct strings *names);

/* Removes a file or a tree. It follows no link and enters no mount. A missing file is no failure. */
int tree_remove(int at, const char *path);
