#include "project/view/events.h"

#include <fcntl.h>
#include <stdlib.h>

#include "project/scan.h"
#include "project/view/handle.h"
#include "project/view/place.h"
#include "project/view/replay.h"
#include "util/arena.h"
#include "util/text.h"

enum {
	APPEARED = IN_CREATE | IN_MOVED_TO,
	VANISHED = IN_DELETE | IN_MOVED_FROM,
	EXPECTED_MAX = 4,
	BUFFER_SIZE = 64 << 10,
};

/* A change to one name. With no mask, the name is only checked. */
struct change {
	struct node *directory;
	const char *name;
	uint32_t mask;
	bool upper;
};

static int inotify = -1;

static struct {
	struct expected {
		const struct node *directory;
		char name[NAME_MAX + 1];
		uint32_t mask;
	} names[EXPECTED_MAX];
	size_t count;
} expected;

/* The open files that the host's last rename has taken from their name, in case the new name is a guarded one. */
static struct {
	uint32_t cookie;
	struct node **nodes;
	size_t count;
} moved;

int events_begin(void)
{
	inotify = watches_begin();
	return inotify;
}

static void expect(const struct node *directory, const char *name, uint32_t mask)
{
	if (expected.count == EXPECTED_MAX || strlen(name) > NAME_MAX)
		return;

	struct expected *next = &expected.names[expected.count++];
	next->directory = directory;
	next->mask = mask;
	memcpy(next->name, name, strlen(name) + 1);
}

void events_expect(const struct node *directory, const char *name)
{
	expect(directory, name, IN_ALL_EVENTS);
}

void events_expect_on(const struct node *node, uint32_t mask)
{
	if (node->parent)
		expect(node->parent, node->name, mask);
}

void events_expect_nothing(void)
{
	expected.count = 0;
}

static bool is_expected(const struct change *change)
{
	for (size_t i = 0; i < expected.count; i++)
		if (expected.names[i].directory == change->directory && (expected.names[i].mask & change->mask) &&
		    streq(expected.names[i].name, change->name))
			return true;
	return false;
}

/* While a program is open for writing it cannot be executed, so the replayer must not open one. */
static unsigned steps_for_writing(const struct place *place)
{
	if (!S_ISREG(place_type(place)))
		return 0;
	return place_status(place)->st_mode & S_IXUSR ? REPLAY_MODIFY : REPLAY_MODIFY | REPLAY_CLOSE;
}

/* The steps for a change to a file that keeps its name. What happens to a side that is not shown stays unseen. */
static unsigned steps_for_content(const struct change *change, const struct place *place)
{
	const bool shown = place->source == (change->upper ? SOURCE_UPPER : SOURCE_REAL);
	unsigned steps = 0;

	if (!shown)
		return 0;
	if (change->mask & (IN_MODIFY | IN_MOVED_TO))
		steps |= steps_for_writing(place) & REPLAY_MODIFY;
	if (change->mask & (IN_CLOSE_WRITE | IN_MOVED_TO))
		steps |= steps_for_writing(place) & REPLAY_CLOSE;
	return change->mask & IN_ATTRIB ? steps | REPLAY_ATTRIBUTES : steps;
}

static void replay_deletion(const struct change *change, struct node *node, const struct place *place)
{
	const struct identity unknown = { .type = change->mask & IN_ISDIR ? S_IFDIR : S_IFREG };
	struct node *deleted = node ? node_hold(node) : node_new(NULL, NULL, unknown);
	const unsigned successor = place->source == SOURCE_NONE ? 0 : REPLAY_CREATE | steps_for_writing(place);

	if (S_ISDIR(deleted->identity.type))
		directories_close();
	node_detach(deleted);
	replay_add(change->directory, change->name, REPLAY_DELETE | successor, place_type(place), deleted);
	node_release(deleted, 1);
}

static void follow_unknown_name(const struct change *change, const struct place *place)
{
	const bool hidden = place->upper_wins && !change->upper;

	if (place->source == SOURCE_NONE) {
		if ((change->mask & VANISHED) && !hidden)
			replay_deletion(change, NULL, place);
		return;
	}

	unsigned steps = steps_for_content(change, place);
	if (change->mask & (APPEARED | VANISHED))
		steps |= hidden || !place_is_listed(place) ? REPLAY_LOOK : REPLAY_CREATE;
	if (!change->mask)
		steps = REPLAY_LOOK;
	replay_add(change->directory, change->name, steps, place_type(place), NULL);
}

static void refresh(struct node *directory, uint32_t mask_for_new_names);

static void follow_known_name(const struct change *change, struct node *node, const struct place *place)
{
	const uint64_t number = node->identity.number;

	if (!place_adopt(place, node)) {
		replay_deletion(change, node, place);
		return;
	}

	unsigned steps = node->identity.number == number ? steps_for_content(change, place) : steps_for_writing(place);
	if (S_ISDIR(node->identity.type)) {
		if (!change->mask || (change->mask & (APPEARED | VANISHED)))
			refresh(node, change->upper ? 0 : change->mask & APPEARED);
		node_invalidate(node);
	} else if (place->source != SOURCE_MASK) {
		node->settled |= (change->mask & IN_MOVED_TO) != 0;
		if (change->mask & IN_ATTRIB)
			node_invalidate(node);
		else
			node_invalidate_content(node);
	}
	if ((change->mask & IN_CREATE) && !change->upper && node->identity.number == number && !place->upper_wins)
		steps |= REPLAY_CREATE;
	replay_add(change->directory, change->name, steps, place_type(place), NULL);
}

static void follow(const struct change *change)
{
	struct place place;

	if (place_find(change->directory, change->name, &place) < 0)
		return;
	if (!change->upper && place.real.st_mode && change->mask != IN_MODIFY) {
		/* A failure here leaves an alias unknown, which the next start finds. */
		(void)scan_path(&view.judge, place.path, place.real.st_mode, place.real_verdict);
		if ((change->mask & IN_ISDIR) && (change->mask & IN_MOVED_TO) && S_ISDIR(place.real.st_mode))
			(void)scan_subtree(&view.judge, place.path, place.real_verdict);
		if (place.real_verdict.guard != GUARD_NONE)
			change->directory->guards_inside = 0;
	}

	struct node *node = node_child(change->directory, change->name);
	if (!node) {
		follow_unknown_name(change, &place);
		return;
	}
	follow_known_name(change, node_hold(node), &place);
	node_release(node, 1);
}

static void refresh(struct node *directory, uint32_t mask_for_new_names)
{
	const struct nodes children = node_children(directory);
	struct strings names = { 0 };

	directories_close();
	watch_clear(&directory->real_watch);
	watch_clear(&directory->upper_watch);
	directory->guards_inside = 0;
	node_invalidate_content(directory);

	(void)directory_names(directory, &names);
	list_each (name, names)
		if (!node_child(directory, *name))
			follow(&(struct change){ directory, *name, .mask = mask_for_new_names });
	list_each (child, children) {
		if ((*child)->parent == directory)
			follow(&(struct change){ directory, arena_strdup((*child)->name), .mask = 0 });
		node_release(*child, 1);
	}
}

void events_refresh(struct node *directory)
{
	refresh(directory, 0);
}

static void remember_open_files(struct node *node)
{
	const struct nodes below = node_with_descendants(node);

	moved.nodes = lasting_alloc(below.count * sizeof(struct node *));
	list_each (next, below) {
		if ((*next)->handles)
			moved.nodes[moved.count++] = *next;
		else
			node_release(*next, 1);
	}
}

/* A descriptor follows its file to any name, so one that the host has moved to a guarded name must stop working. */
static void follow_move(const struct change *change, uint32_t cookie)
{
	struct node *node = node_child(change->directory, change->name);
	struct place place;
	const bool now_guarded = moved.count && moved.cookie == cookie &&
				 place_find(change->directory, change->name, &place) == 0 &&
				 place.verdict.guard != GUARD_NONE;

	for (size_t i = 0; i < moved.count; i++) {
		if (now_guarded)
			handles_revoke(moved.nodes[i]);
		node_release(moved.nodes[i], 1);
	}
	free(moved.nodes);
	moved.nodes = NULL;
	moved.count = 0;
	moved.cookie = cookie;
	if (node && (change->mask & IN_MOVED_FROM))
		remember_open_files(node);
}

/* The user has renamed the project. Absolute links and git's pointers now name it by its new path. */
static void follow_top(void)
{
	char path[PATH_MAX];
	const ssize_t length = readlinkat(AT_FDCWD, arena_printf("%d", view.judge.top.fd), path, sizeof(path) - 1);

	if (length > 0)
		view.judge.top.path = lasting_strdup(arena_copy(path, (size_t)length));
}

static void take_event(const struct inotify_event *event)
{
	struct watch *watch = watch_find(event->wd);

	if (event->mask & IN_Q_OVERFLOW)
		refresh(view.top, 0);
	if (!watch)
		return;

	const struct change change = { watch->owner, event->name, event->mask, watch->upper };
	if (!event->len) {
		if (watch == &view.top->real_watch && (event->mask & IN_MOVE_SELF))
			follow_top();
		if (change.directory == view.top && (event->mask & IN_ATTRIB))
			node_invalidate(view.top);
		return;
	}
	if (is_expected(&change))
		return;

	node_hold(change.directory);
	if (event->mask & (APPEARED | VANISHED))
		node_invalidate_content(change.directory);
	if ((event->mask & IN_MOVE) && !change.upper)
		follow_move(&change, event->cookie);
	follow(&change);
	node_release(change.directory, 1);
}

void events_drain(void)
{
	static char buffer[BUFFER_SIZE] __attribute__((aligned(__alignof__(struct inotify_event))));
	const int cause = errno;
	ssize_t size;

	/* A read that leaves room for another event has emptied the queue. */
	do {
		size = read(inotify, buffer, sizeof(buffer));
		for (ssize_t at = 0; at < size;) {
			const struct inotify_event *event = (const void *)(buffer + at);
			void *mark = arena_mark();

			take_event(event);
			arena_release(mark);
			at += (ssize_t)(sizeof(*event) + event->len);
		}
	} while (size > (ssize_t)(sizeof(buffer) - sizeof(struct inotify_event) - NAME_MAX - 1));
	expected.count = 0;
	errno = cause;
}

void events_drain_expected(void)
{
	if (expected.count)
		events_drain();
}
