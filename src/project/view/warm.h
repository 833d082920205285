/*
 * Git looks at every tracked file, and the first look at a name costs a request. One listing brings the kernel a whole
 * directory, so the replayer lists the directories in git's index beforehand: while the sandbox is idle, or else when
 * git first opens its index.
 */
#pragma once

#include "project/view/place.h"

/* Reads the directories from the index. Only the first call does anything. */
void warm_begin(void);
bool warm_has_begun(void);

/* The next directory to list, relative to the mount's root, or NULL. */
const char *warm_next(void);

/* Returns 0, or fails with EINPROGRESS if this is git's index and its reader had better wait for the listings. */
int warm_before_opening(const struct place *place);
