/*
 * A layer is the directory that holds what sandboxes have changed in one tree. The project view's server writes it, or
 * else the kernel's overlay does. Each running server holds a shared flock on the layer's directory.
 */
#pragma once

#include <stdbool.h>

#define LAYER_UPPER "upper"           /* the changed files; a deletion is a character device */
#define LAYER_WORK "work"             /* the work directory of the kernel's overlay */
#define LAYER_TEMPORARY "tmp"         /* files that a server is building */
#define LAYER_SUPERSEDED "superseded" /* held files that lost to the user's change, and were then written again */

/* Added to a layer's path, this names the directory where the servers keep what they remember of the tree. */
#define LAYER_STATE_SUFFIX "-state"

/* Takes the exclusive lock, unless a server is running. One whose sandbox has just ended gets a moment to exit. */
bool layer_lock_if_idle(int layer);

/* Whether one of the directories above has anything in it. If that cannot be told, it has. */
bool layer_has_files(const char *layer, const char *directory);
