/*
 * An apply builds each new file, link or directory beside its place, under a temporary name. Those names are
 * written down first, so that whatever comes after an interruption can clear them away.
 */
#pragma once

#include "project/review/changes.h"

/* A new name in the directory of `path`. */
const char *draft_path(const char *path);

int drafts_announce(const struct tree *tree, struct strings paths);

/* Removes those that are still there, and the list. */
int drafts_remove(const struct tree *tree);
