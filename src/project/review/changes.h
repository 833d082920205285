/*
 * Finds what a sandbox has changed in one tree, by comparing the overlay's upper directory with the real files. The
 * cost is that of the changes: the rest of the tree is never walked. The upper directory is hostile input.
 */
#pragma once

#include "project/review/sandbox.h"
#include "project/review/tree.h"

/* Opens one of the sandbox's trees. If that has no upper directory, `upper` is -1 and there are no changes. */
int tree_open(struct tree *tree, const struct sandbox *sandbox, const char *path);
void tree_close(struct tree *tree);

/* Fills in the changes, and alters no file. */
int tree_read_changes(struct tree *tree, const struct sandbox *sandbox);

/* What the user has done to the real file meanwhile, such as "deleted", or NULL if there is no conflict. */
const char *change_conflict(const struct change *change);
