/*
 * An apply builds each new file, link or directory beside its place, under a temporary name. Those names are
 * written down first, so that the next command can remove the drafts after an interruption.
 */
#pragma once

#include "project/review/tree.h"

#define DRAFT_PREFIX ".agent-runc-draft-"

/* A new temporary name in the directory that holds `path`. */
const char *draft_path(const char *path);

/* Writes the list of drafts to the disk. */
int drafts_record(const struct tree *tree, struct strings paths);

/* Removes the listed drafts that are still there, and then the list. */
int drafts_remove(const struct tree *tree);
