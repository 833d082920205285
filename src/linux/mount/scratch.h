/* Scratch mounts: a writable layer over a directory, at a cost that does not depend on what it holds. */
#pragma once

#include "util/list.h"

/*
 * Returns a detached mount that shows `lower`, or if that is -1 what is at `target`. Writes go to the
 * host directory `layer`, or if that is -1 to a tmpfs, which this may attach at `target`.
 * `data` holds size=, mode=, uid=, gid= and context=; anything else in it is for overlayfs.
 * If the result is an overlay, *upper gets the directory that takes the writes.
 */
int scratch_new(int lower, int target, int layer, struct strings data, int *upper);
