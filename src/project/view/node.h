/*
 * The names that the kernel knows. A node stands for a path and not for an inode, because verdicts go by path. It
 * stays the same when its file is copied to the upper directory, or replaced on the host while nobody has it open.
 */
#pragma once

#include "project/view/view.h"
#include "project/view/watch.h"

/* Tells the file behind a node from one that has replaced it. */
struct identity {
	mode_t type;
	uint64_t number;
};

struct node {
	struct node *parent; /* NULL for the top, and once the node is detached from its name */
	char *name;
	uint64_t references; /* the kernel's lookups, the children, and our own holds */
	struct identity identity;

	struct stat shown;   /* the attributes that the kernel was last told */
	bool removed;        /* the sandbox has deleted it, so `shown` is final */
	bool time_must_move; /* the kernel drops old content when it sees a new mtime, so the next one must be new */

	/* For a file. The first counts the host's changes, and the others say up to which the kernel has caught up. */
	unsigned changes;
	unsigned dropped_at_open, dropped_by_replayer;
	unsigned caught_up; /* the directory's changes_inside when a lock on this file last waited for them */
	uint64_t awaited;   /* the number of the replay that it waits for now, or 0 */
	struct handle *handles;
	struct locks *locks;
	bool was_opened;
	bool settled;         /* it is no temporary file of a save on the host; see fresh.h */
	char *config_at_lock; /* for git's config.lock: the configuration as it was shown when the lock was made */

	/* For a directory. */
	void *children;
	unsigned changes_inside; /* counts the changes to its listing and to its files */
	struct watch real_watch, upper_watch;
	bool watched;          /* we hear of every change in it */
	bool is_open;          /* the next three members are valid; see place.h */
	int real_fd, upper_fd; /* -1 for a side that shows nothing */
	struct verdict verdict;
	unsigned guards_inside;  /* see fresh.h; 0 if that is not known */
	struct listing *listing; /* while it is being read */
};

struct nodes LIST(struct node *);

struct node *node_from_id(fuse_ino_t id);
fuse_ino_t node_id(const struct node *node);

/* Returns a node with one reference. Without a parent, it has no name either. */
struct node *node_new(struct node *parent, const char *name, struct identity identity);
struct node *node_hold(struct node *node);
void node_release(struct node *node, uint64_t references);

struct node *node_child(const struct node *directory, const char *name);

/* Each node in these lists has a reference, which the caller releases. */
struct nodes node_children(const struct node *directory);
struct nodes node_with_descendants(struct node *node);

bool node_is_attached(const struct node *node);

/* Relative to the project's top. Fails for a detached node, and for a path that is too long or too deep. */
const char *node_path(const struct node *node);

/* Takes the node and all below it out of the tree. They live on until the kernel forgets them. */
void node_detach(struct node *node);
void node_move(struct node *node, struct node *directory, const char *name);
void node_swap(struct node *first, struct node *second);

/* Whether the kernel may have old content, which the next open must drop. */
static inline bool node_is_stale(const struct node *node)
{
	return node->changes != node->dropped_at_open;
}

/* Has the kernel ask for the attributes again. The second also has it drop the content or the listing. */
void node_invalidate(const struct node *node);
void node_invalidate_content(struct node *node);
