/*
 * The guards at the apply. A reviewed sandbox may write any file, since only its layer gets it, but what write mode
 * would hold leaves the layer only on the user's explicit word. The same verdict (project/verdict.h) decides both.
 */
#pragma once

#include "project/review/changes.h"

/*
 * Sets `protected` and `masked` in each change, and `spared` where a real masked file is at stake. With `thorough` it
 * first searches the whole tree for other names of guarded files, unless those could make no difference.
 */
int protection_mark(struct tree *tree, const struct sandbox *sandbox, bool thorough);
