/*
 * In review mode the guards stand at the apply: a sandbox may write what the host executes or trusts, since
 * only its layer gets it, but that leaves the layer only on the user's explicit word.
 */
#pragma once

#include "project/review/changes.h"

/* Sets `protected` in each change. */
int protection_mark(struct tree *tree, const struct oci_kept *kept);
