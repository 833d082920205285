/*
 * No apply may lose a commit. So it never deletes or replaces one of git's objects, never forces a conflict over a
 * ref, and gives a ref of its own to each commit that it would leave without one.
 */
#pragma once

#include "project/review/tree.h"

#define COMMITS_SAVED_REFS "refs/before-apply"

/* Drops the changes to real objects, and marks the changes to refs and the deletion of a whole repository. */
void commits_protect(struct tree *tree);

/* Before the chosen changes are applied: writes those refs, and adds the ids of their commits to `saved`. */
int commits_save(const struct tree *tree, struct strings *saved);
