/*
 * Review mode and held changes. All that a reviewed sandbox writes lands in a layer (layer.h), and so does what any
 * other sandbox writes to a guarded file. The real files stay untouched until the user applies those changes. A review
 * is the list of them, for each of the sandbox's trees: changes.h finds them and the conflicts, protection.h judges
 * them, patch.h prints them, apply.h copies them to the host, and branch.h makes a git branch of them.
 *
 * The upper directory is hostile: it may hold links, FIFOs, unreadable files, and trees of any depth or apparent size.
 * Earlier sandboxes may have shaped the real tree too. So every path is opened beneath a descriptor and through no
 * link, and no program is run on it. The user may edit the project at any time, and such an edit is never overwritten
 * unless they ask for that.
 */
#pragma once

#include "project/review/changes.h"

enum {
	PATHS_NAMED_MAX = 5 /* in a message of one line */
};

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
 * the upper directories only what differs from the real files, which drops the changes that have been applied. A
 * project's held changes are tidied only while none of its sandboxes is running.
 */
int review_settle(struct review *review, struct sandbox *sandbox);

/* Finds out which of the changes are protected or masked. This may search the whole project. */
int review_judge(struct review *review);

/* Tells with a few system calls whether the upper directories hold anything at all. */
bool review_may_have_changes(const struct sandbox *sandbox);

void review_close(struct review *review);

/* Chooses only the changes at or below these clean, absolute paths. With no paths, chooses every change. */
int review_choose(struct review *review, struct strings paths);

/* A change's path as a person would type it: relative to the project, or absolute if it lies outside. */
const char *review_path(const struct review *review, const struct tree *tree, const struct change *change);

/* Reads a file as the sandbox sees it. Returns 1, or 0 if it has no regular file at that host path, or -1. */
int review_read_file(const struct review *review, const char *host_path, struct bytes *content);

/* Counts of the chosen changes. A directory is counted only if nothing in it is. */
struct tally {
	size_t added, modified, deleted, git, total;
	size_t protected, conflicts;
};
struct tally review_tally(const struct review *review);
const char *tally_words(struct tally tally);

/* Calls review_settle for a locked sandbox, and removes it if the user did not name it and no change is left to review.
 */
int review_conclude(struct sandbox *sandbox, struct tally *left);

/* Whether a chosen change gets a line of its own. A new or deleted directory does not if its contents do. */
bool review_is_listed(const struct tree *tree, const struct change *change);

/* Drops the chosen changes of a settled review, which is stale afterwards. */
int review_discard(struct review *review);

/* Drops every change. This works even if a real tree is gone or an upper directory cannot be read. */
int review_discard_all(struct sandbox *sandbox);
