/*
 * Scratch space shows a directory and takes writes without changing that directory. It is an overlay, so a start costs
 * the same however much the directory holds.
 *
 * Both functions return a detached mount that shows `lower`, or what is at `target` if `lower` is -1. If that mount is
 * an overlay, *upper gets its upper directory. In `data`, size=, nr_inodes=, mode=, uid= and gid= are for the tmpfs,
 * context= is the SELinux label, and all else is for overlayfs.
 */
#pragma once

#include "util/common.h"

/* Writes go to a new tmpfs. That tmpfs may be left attached at `target`, for the overlay to cover. */
int scratch_in_memory(int lower, int target, struct strings data, int *upper);

/* Writes go to "upper" in the host's `directory`, which also holds the overlay's "work". */
int scratch_on_disk(int lower, int target, int directory, struct strings data, int *upper);
