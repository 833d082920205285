/* The files that the sandbox has open. */
#pragma once

#include "project/view/place.h"

struct handle {
	struct handle *next; /* on the same node */
	struct node *node;
	int fd;
	int flags;        /* of the sandbox's open */
	unsigned changes; /* the node's at the open, which has dropped all older content */
	bool may_change;  /* `fd` is the side that takes the sandbox's changes, and not a guarded real file */

	/* One of git's files is written to a copy in memory, which is judged when it is closed. */
	char *before; /* the text that the copy began with, or NULL for any other file */
	bool dirty;
};

static inline bool flags_ask_to_change(int flags)
{
	return (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC);
}

/* The flags to open the source with. O_APPEND is applied to each write, since it can be switched on and off. */
int flags_for_source(int flags);

/* NULL for the replayer's open, which opens nothing. */
static inline struct handle *handle_of(const struct fuse_file_info *file)
{
	return (struct handle *)(uintptr_t)file->fh; /* NOLINT(performance-no-int-to-ptr) */
}

/* Whether the file may grow to that size. A copy in memory has a limit. */
bool handle_has_room(const struct handle *handle, off_t size);

/* Opens a node's file at its place. If the flags ask to change a held file, that is copied up first. */
struct handle *handle_open(struct node *node, struct place *place, int flags);

/* For a file that the caller has just created on the side that takes its changes. This takes the descriptor. */
struct handle *handle_adopt(struct node *node, int fd, int flags);

/* Judges and stores what was written to one of git's files. */
int handle_commit(struct handle *handle);

void handle_close(struct handle *handle);

/* The server has put the node's file at `place` by copying it. Its open files go on with the copy. */
void handles_follow(struct node *node, const struct place *place);

/* Makes the node's open files fail from now on. */
void handles_revoke(const struct node *node);
