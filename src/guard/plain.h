/* Host files that a sandbox may have shaped. Each path is absolute, and a link anywhere in it is a failure. */
#pragma once

#include <sys/stat.h>

#include "util/file.h"

/* With O_PATH and O_NOFOLLOW, it opens a link at the end as itself. */
int plain_open(const char *path, int flags);

/* Opens nothing but a regular file, so it neither blocks on a FIFO nor wakes a device. */
int plain_open_file(const char *path, int flags, struct stat *status);

int plain_read(const char *path, size_t limit, struct bytes *content);

/* S_IFDIR, S_IFLNK or the like, or 0 if there is nothing to be seen. */
mode_t plain_type(const char *path);

/* A regular file with no second name, through which a later sandbox could change it. */
bool plain_is_lone_file(const char *path);

/* Tells a file from any that later takes its place. NULL if there is none. */
const char *plain_identity(const char *path);

/* chmod for a descriptor that was opened with O_PATH. */
int plain_chmod(int fd, mode_t mode);

/* NULL if it is no link. */
const char *plain_link_target(const char *path);

/* A directory that its owner may write for a moment, whatever mode the sandbox left it with. */
struct plain_writable {
	int fd;
	struct stat status; /* as it was */
};

int plain_make_writable(struct plain_writable *directory, const char *path);

/* Also closes it. */
void plain_restore(struct plain_writable *directory);
