/*
 * Lands a reviewed sandbox as a git branch: its commits, and then one more with its uncommitted work.
 *
 * Git is never run on what the sandbox has written. We build a repository of our own, which gets copies of the
 * sandbox's objects and nothing else of its git directory, and the user's repository fetches from that with every
 * object checked. No hook or filter runs. When root applies, all this is done as the repository's owner.
 */
#pragma once

#include "project/review/review.h"

/* Paths of files that the sandbox has changed, and that deserve a word. */
struct branch_outcome {
	struct strings protected, conflicts;
};

/* The review must be judged, and have its ignored files marked. A branch that exists can only be moved forward. */
int branch_make(const struct review *review, const char *branch, struct branch_outcome *outcome);
