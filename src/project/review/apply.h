/*
 * Carrying a sandbox's changes into the real trees, in steps of which only the third alters a real file:
 *
 * 1. Check every chosen change: for obstacles, protected files and conflicts.
 * 2. Build all that is new as drafts (see drafts.h), get them onto the disk, and check for conflicts again.
 * 3. Rename the drafts into place, and delete what was deleted, one checked name at a time.
 * 4. Get that onto the disk. Only then may review_settle drop it from the layer.
 *
 * What has arrived no longer differs, so after an interruption the same command does the rest.
 */
#pragma once

#include "project/review/review.h"

struct apply_options {
	bool protected; /* also apply those */
	bool force;     /* in a conflict, the sandbox wins */

	/* Called often, unless NULL. */
	void (*progress)(size_t done, size_t total);
};

/* Why a change may not be applied, or NULL. */
const char *apply_objection(const struct change *change, const struct apply_options *options);

/* Also chooses the new directories that the chosen changes lie in. */
void apply_choose_parents(struct review *review);

/* The review is settled, and is stale afterwards. */
int review_apply(struct review *review, const struct apply_options *options);
