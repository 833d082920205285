/*
 * The kernel tells inotify only of changes that go through the mount. So each change on the host is repeated there
 * by the replayer, a second process, and the server answers as if it had made that change. The same calls bring the
 * kernel's cache of names up to date. The replayer does one step at a time, so the server knows what each of its
 * requests means. It does not hold /dev/fuse: a process that waits on its own mount could not be killed.
 */
#pragma once

#include <limits.h>

#include "project/view/node.h"

/* For one name, they are replayed in this order. */
enum replay_step {
	REPLAY_DELETE = 1 << 0,
	REPLAY_CREATE = 1 << 1,
	REPLAY_LOOK = 1 << 2, /* only has the kernel look the name up again, which causes no event */
	REPLAY_MODIFY = 1 << 3,
	REPLAY_ATTRIBUTES = 1 << 4,
	REPLAY_CLOSE = 1 << 5,
	REPLAY_DROP = 1 << 6, /* has the kernel drop the file's content, and replays nothing */
	REPLAY_LIST = 1 << 7, /* replays nothing; see warm.h */
};

struct replay {
	struct node *directory;
	char *name;
	unsigned steps;
	mode_t type;
	struct node *deleted; /* for REPLAY_DELETE: the detached node that had the name */
	struct replay *next;
};

/* A step, as the replayer gets it. It answers with one byte. */
struct replay_message {
	enum replay_step step;
	mode_t type;
	char path[PATH_MAX];
};

/* `socket` leads to the replayer. */
void replay_begin(int socket, pid_t replayer);

/* `type` is that of the file that has the name now, if there is one. `deleted` goes with REPLAY_DELETE. */
void replay_add(struct node *directory, const char *name, unsigned steps, mode_t type, struct node *deleted);

/*
 * Returns 0 once the kernel has nothing left from before the host's changes to a file and to those beside it, such as a
 * database's journal. Until then it fails with EINPROGRESS.
 */
int replay_catch_up(struct node *node);

/* Sends the next step if one is due. Returns the milliseconds until it is, or -1 if there is nothing to wait for. */
int replay_advance(void);

/* Takes the replayer's answer. Fails if the replayer is gone. */
int replay_hear(void);

/* Whether every change has been replayed, and whether the replayer is taking a step of any kind. */
bool replay_is_idle(void);
bool replay_is_at_work(void);

bool replay_is_sender(fuse_req_t request);

/* For a request of the replayer's: the step that it is taking on that name, or 0. */
enum replay_step replay_step_on(const struct node *directory, const char *name);

/* The node that stands for the deleted file during REPLAY_DELETE. */
struct node *replay_deleted_node(void);
