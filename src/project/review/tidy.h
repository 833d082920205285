/* Rewriting a layer, while it is not mounted, into the plainest one that shows the same files. */
#pragma once

#include "project/review/changes.h"

/*
 * Afterwards no directory is opaque, so each change can be dropped by itself, and nothing is left that is the
 * same as the real file, so the user's later edits show through. It also writes the ledger. It may be cut
 * short.
 */
int tidy_layer(struct tree *tree);
