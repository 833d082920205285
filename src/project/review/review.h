/* The changes of one sandbox, in all of its trees, and what can be done with them. */
#pragma once

#include "project/review/changes.h"

struct review {
	struct sandbox *sandbox;
	struct LIST(struct tree) trees; /* the project, then its git directory if that lies elsewhere */
};

/* `tree` and `change` point at each chosen change in turn. */
#define review_each(tree, change, review)           \
	list_each (tree, (review)->trees)           \
		list_each (change, (tree)->changes) \
			if ((change)->chosen)

/* Reads the changes, and chooses them all. It alters nothing, so the sandbox may be running. */
int review_read(struct review *review, struct sandbox *sandbox);

/*
 * The same for a sandbox that is locked and has ended. It also brings the ledgers up to date, and leaves in
 * the layers only what differs: that is how what has been applied leaves them.
 */
int review_settle(struct review *review, struct sandbox *sandbox);

void review_close(struct review *review);

/* Keeps chosen only what is at or below one of these clean, absolute paths. With none, that is everything. */
int review_choose(struct review *review, struct strings paths);

/* As a person would type it: relative to the project, or absolute if it lies outside. */
const char *review_path(const struct review *review, const struct tree *tree, const struct change *change);

/* Whether a change lies in ".git", or in the tree that stands for it. */
bool review_is_git_data(const struct review *review, const struct tree *tree, const struct change *change);

/* Of the chosen changes. A directory counts only if nothing in it does. */
struct tally {
	size_t added, modified, deleted, git, total;
	size_t protected, conflicts;
};
struct tally review_tally(const struct review *review);
const char *tally_words(struct tally tally);

/* Whether a chosen change is worth a line of its own, as the tally has it. */
bool review_is_listed(const struct tree *tree, const struct change *change);

/* Drops the chosen changes of a settled review, which is stale afterwards. */
int review_discard(struct review *review);

/* Drops all of them, and needs neither the trees nor readable layers. */
int review_discard_all(struct sandbox *sandbox);
