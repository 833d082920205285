#include "project/view/replay.h"

#include <stdlib.h>
#include <sys/socket.h>

#include "project/real.h"
#include "project/view/warm.h"
#include "util/arena.h"
#include "util/clock.h"
#include "util/path.h"
#include "util/text.h"

/* A host that writes without a pause would otherwise keep a processor busy with replays. */
#define PAUSE_NANOSECONDS INT64_C(2000000)

enum {
	WAITING_MAX = 1 << 20
};

static struct {
	int socket;
	pid_t pid;
	struct replay *first, **last;
	struct path_map
		waiting; /* from key_of to a struct replay that has not begun, so that changes to one name merge */
	struct replay *current;
	enum replay_step step; /* that the replayer is taking now, or 0 */
	int64_t emptied;       /* when the queue last ran empty */
	uint64_t added, finished;
	uint64_t awaited; /* a lock is held up until this many have finished */
} queue = { .last = &queue.first };

void replay_begin(int socket, pid_t replayer)
{
	queue.socket = socket;
	queue.pid = replayer;
}

static const char *key_of(const struct node *directory, const char *name)
{
	return arena_printf("%p/%s", (const void *)directory, name);
}

void replay_add(struct node *directory, const char *name, unsigned steps, mode_t type, struct node *deleted)
{
	if (!steps || queue.added - queue.finished >= WAITING_MAX)
		return;

	struct replay **known = path_map_add(&queue.waiting, key_of(directory, name), sizeof(struct replay *));
	if (!*known) {
		*known = *queue.last = lasting_alloc(sizeof(**known));
		**known = (struct replay){ .directory = node_hold(directory), .name = lasting_strdup(name) };
		queue.last = &(*known)->next;
		queue.added++;
	}

	struct replay *replay = *known;
	replay->type = type;
	/* What was to be replayed on a file that is gone can no longer be. */
	replay->steps = steps & REPLAY_DELETE ? steps : replay->steps | steps;
	if (deleted && !replay->deleted)
		replay->deleted = node_hold(deleted);
}

static void finish_current(void)
{
	node_release(queue.current->directory, 1);
	node_release(queue.current->deleted, 1);
	free(queue.current->name);
	free(queue.current);
	queue.current = NULL;
	queue.finished++;
	if (!queue.first)
		queue.emptied = clock_now();
}

static void take_next(void)
{
	queue.current = queue.first;
	queue.first = queue.current->next;
	if (!queue.first)
		queue.last = &queue.first;
	path_map_remove(&queue.waiting, key_of(queue.current->directory, queue.current->name));
}

/* The path from the mount's root, or NULL if the name is gone or lies outside the mount. */
static const char *mounted_path(const struct node *parent, const char *name)
{
	const char *directory = node_path(parent), *root = node_path(view.root);

	if (!directory || !root)
		return NULL;

	const char *path = path_below(path_join("/", real_join(directory, name)), path_clean(path_join("/", root)));
	return text_empty(path) || strlen(path) >= PATH_MAX ? NULL : path;
}

static void send_step(enum replay_step step, mode_t type, const char *path)
{
	struct replay_message message;

	message.step = step;
	message.type = type;

	const char *end = stpcpy(message.path, path) + 1;
	if (send(queue.socket, &message, (size_t)(end - (const char *)&message), MSG_NOSIGNAL) >= 0)
		queue.step = step;
}

static void send_first_step(struct replay *replay)
{
	const char *path = mounted_path(replay->directory, replay->name);
	const enum replay_step step = replay->steps & -replay->steps;

	replay->steps = path ? replay->steps & ~step : 0;
	if (path)
		send_step(step, step == REPLAY_DELETE ? replay->deleted->identity.type : replay->type, path);
}

static void drop_open_files(struct node *directory)
{
	const struct nodes children = node_children(directory);

	list_each (child, children) {
		struct node *file = *child;

		if (file->handles && file->dropped_by_replayer != file->changes) {
			file->dropped_by_replayer = file->changes;
			replay_add(directory, file->name, REPLAY_DROP, S_IFREG, NULL);
		}
		node_release(file, 1);
	}
}

int replay_catch_up(struct node *node)
{
	struct node *directory = node->parent;

	if (directory && !node->awaited && node->caught_up != directory->changes_inside) {
		node->caught_up = directory->changes_inside;
		drop_open_files(directory);
		node->awaited = queue.awaited = queue.added;
	}
	errno = EINPROGRESS;
	if (queue.finished < node->awaited)
		return -1;
	node->awaited = 0;
	return 0;
}

int replay_advance(void)
{
	while (!queue.step && (queue.current || queue.first)) {
		const int64_t waited = clock_now() - queue.emptied;

		if (!queue.current && queue.finished >= queue.awaited && waited >= 0 && waited < PAUSE_NANOSECONDS)
			return 1;
		if (!queue.current)
			take_next();
		if (queue.current->steps)
			send_first_step(queue.current);
		else
			finish_current();
	}

	const char *directory = queue.step ? NULL : warm_next();
	if (directory)
		send_step(REPLAY_LIST, S_IFDIR, directory);
	return -1;
}

int replay_hear(void)
{
	char done;

	queue.step = 0;
	return recv(queue.socket, &done, sizeof(done), 0) == sizeof(done) ? 0 : -1;
}

bool replay_is_idle(void)
{
	return !queue.current && !queue.first;
}

bool replay_is_at_work(void)
{
	return queue.step || queue.finished < queue.awaited;
}

bool replay_is_sender(fuse_req_t request)
{
	return fuse_req_ctx(request)->pid == queue.pid;
}

enum replay_step replay_step_on(const struct node *directory, const char *name)
{
	const struct replay *replay = queue.current;

	return replay && replay->directory == directory && streq(replay->name, name) ? queue.step : 0;
}

struct node *replay_deleted_node(void)
{
	return queue.current->deleted;
}
