/*
 * Looks at host files that may well not be there. Each function returns 1 if it found the file, and 0 if this user can
 * reach nothing at that path. Any other failure, such as a bad disk or a lack of descriptors, is -1 with a message.
 * The caller must pass that up: to take it for "absent" could leave a secret unmasked.
 */
#pragma once

#include "util/common.h"

/* `flags` are those of fstatat. `status` may be NULL. */
int look_status(int at, const char *path, struct stat *status, int flags);

/* Anything but a regular file counts as absent. What is absent leaves `content` or `names` empty. */
int look_read(int at, const char *path, size_t limit, struct bytes *content);
int look_list(int at, const char *path, struct strings *names);

/* Resolves every link in `path`. What is absent leaves *real NULL. */
int look_real(const char *path, const char **real);

/* Judges errno straight after any other call on `path` has failed: returns 0 or -1, as above. */
int look_failed(const char *path);
