/*
 * The project view: a FUSE file system through which a sandbox sees a project. Its server, agent-runc-view, runs
 * outside the sandbox, and asks for the verdict (project/verdict.h) on each name at each access.
 *
 *	sandbox ── kernel ── server ──┬── the real project    ordinary files are read and written here
 *	             │         │      └── the upper directory  changes to guarded files are held here
 *	             └──── replayer    repeats the host's changes, so that inotify inside hears of them
 *
 * The upper directory has the format of an overlay's, so the same commands show, apply and discard held changes and
 * reviewed ones. In review mode every change is held.
 *
 * Threats. The sandbox chooses every name and byte, may race with itself and with other sandboxes, and the user
 * changes the real files meanwhile. So the server resolves one name at a time from a directory's descriptor, follows
 * no link, and serves requests on one thread. A real directory is renamed only if that cannot change a verdict below
 * it. The server can reach nothing but the project and its state, and if it dies the sandbox gets errors.
 *
 * Speed. The kernel keeps names, attributes, listings and content until inotify reports a change on the host. Opens
 * are forwarded although that costs a round trip each: without them the kernel reports no close, and a lock that was
 * taken on the real file could never be released.
 *
 * Functions here return -1 and set errno, which becomes the answer to the request. Memory from the arena lasts until
 * the request is answered.
 */
#pragma once

#define FUSE_USE_VERSION 35
#include <errno.h>
#include <fuse_lowlevel.h>
#include <string.h>
#include <unistd.h>

#include "project/verdict.h"

/* How long the kernel may keep what we tell it, in seconds. */
#define KEEP_WATCHED 3600.0
#define KEEP_UNWATCHED 0.5

struct node;

extern struct view {
	struct judge judge;
	struct fuse_session *session;
	struct node *top;  /* the project's top */
	struct node *root; /* the directory that is mounted: the top, or one below it */
	dev_t device;      /* of the top */

	int layer, upper; /* -1 if the project is read-only */
	int state;        /* the directory for what is remembered of the project, or -1 */
	bool reviewed, read_only;

	uid_t uid; /* the sandbox sees this user and group as the owner of every file */
	gid_t gid;
	bool shared; /* the sandbox has several users, so those two are the ids of whoever is asking */
	int64_t started;
	struct strings worktree_places; /* the sandbox's directories in which it may add a git worktree */
} view;

/* A sandbox must not leave a program on the host that runs as the project's owner. */
static inline mode_t without_set_id(mode_t mode)
{
	return mode & ~(mode_t)(S_ISUID | S_ISGID);
}
