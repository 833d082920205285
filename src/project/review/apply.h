/*
 * Copies a sandbox's changes into the real trees, in four steps, of which only the third alters a real file:
 *
 * 1. Check every chosen change: for obstacles, protected files and conflicts.
 * 2. Build all that is new as drafts (see drafts.h), get them onto the disk, and check for conflicts again.
 * 3. Rename the drafts into place, and delete what was deleted, one checked name at a time.
 * 4. Get that onto the disk. Only then may review_settle drop the changes from the upper directory.
 *
 * A change that has been applied no longer differs, so after an interruption the same command does the rest.
 */
#pragma once

#include "project/review/review.h"

struct apply_options {
	struct strings paths; /* as for review_choose */
	bool protected;       /* also apply changes to protected files */
	bool force;           /* in a conflict, the sandbox wins, except over git's refs */
	bool partly;          /* leave out each change to which there is an objection, and apply the rest */

	/* Called often, unless NULL. */
	void (*progress)(size_t done, size_t total);
};

/* Why a change may not be applied, or NULL. */
const char *apply_objection(const struct change *change, const struct apply_options *options);

enum apply_result {
	APPLY_FAILED = -1,
	APPLY_DONE,
	APPLY_REFUSED, /* there is an objection to some chosen change, and nothing was applied */
};

struct apply_outcome {
	struct tally left;            /* the changes that the sandbox still holds */
	struct strings spared;        /* the paths that were left out because the user did not name them */
	struct strings saved_commits; /* see commits.h */
};

/*
 * The whole transaction, for a sandbox that is locked and has ended. Afterwards `review` lists the changes that were
 * chosen. A sandbox may be removed, as by review_conclude.
 */
enum apply_result review_apply(struct review *review, struct sandbox *sandbox, const struct apply_options *options,
			       struct apply_outcome *outcome);
