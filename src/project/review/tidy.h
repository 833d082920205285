/* Rewrites an upper directory, while no sandbox uses it, into the simplest one that shows the same files. */
#pragma once

#include "project/review/tree.h"

/*
 * Afterwards no directory is opaque, so each change can be discarded by itself, and no file is left that equals the
 * real one, so the user's later edits show through. This also writes the ledger. It is safe to interrupt.
 */
int tidy_upper(struct tree *tree);
