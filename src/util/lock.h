/* Exclusive locks on directories and files. A lock ends when every copy of its descriptor is closed. */
#pragma once

#include "util/common.h"

/* Opens a directory that is never removed, and waits for its lock. Returns the descriptor. */
int lock_directory(const char *path);

/*
 * Waits for the lock on `fd`, which was opened from `path`. Returns 1, or 0 if the last holder of the lock has removed
 * or replaced `path`, or -1.
 */
int lock_take(int fd, const char *path);

/* Takes the lock on `fd`, or fails if another holds it for that long. `path` is for the message. */
int lock_within(int fd, const char *path, int seconds);

/* These two wait for the lock, alone or shared with others, and leave the message to the caller. */
int lock_wait(int fd);
int lock_shared(int fd);

/* These two do not wait. They fail with EWOULDBLOCK if the lock is taken, and leave the message to the caller. */
int lock_try(int fd);
int lock_try_shared(int fd);

void lock_release(int fd);

/* Whether the directory is locked now, by any descriptor. */
bool lock_is_held(int directory);
