#include "project/view/place.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>

#include "project/real.h"
#include "project/scan.h"
#include "project/view/bases.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/hash.h"
#include "util/text.h"

enum {
	OPEN_DIRECTORIES_MAX = 512
};

/* Each has a reference. One that directory_close has closed stays listed. */
static struct {
	struct node **nodes;
	size_t count, capacity;
	unsigned generation;
	bool any_unwatched;
} opened;

static int look(int directory, const char *name, struct stat *status)
{
	status->st_mode = 0;
	if (directory < 0 || fstatat(directory, name, status, AT_SYMLINK_NOFOLLOW) == 0)
		return 0;
	*status = (struct stat){ 0 };
	return errno == ENOENT ? 0 : -1;
}

static struct verdict judge_as(const struct place *place, mode_t type)
{
	return verdict_in(&view.judge, place->directory->verdict, place->path, type);
}

/* The upper directory marks a deletion with a character device, as an overlay does. */
static bool is_whiteout(const struct stat *status)
{
	return S_ISCHR(status->st_mode);
}

/* place->verdict is the real file's so far. Decides whether the upper side counts, and if so judges that. */
static void weigh_upper(struct place *place)
{
	const bool real_is_directory = S_ISDIR(place->real.st_mode), upper_is_directory = S_ISDIR(place->upper.st_mode);
	struct verdict upper = judge_as(place, is_whiteout(&place->upper) ? S_IFREG : place->upper.st_mode);
	const bool guarded = upper.guard != GUARD_NONE || place->verdict.guard != GUARD_NONE;
	const bool masked = upper.guard == GUARD_MASKED || place->verdict.guard == GUARD_MASKED;

	if (real_is_directory && upper_is_directory) {
		place->upper_wins = view.reviewed || place->verdict.guard != GUARD_NONE;
		return;
	}
	/* At an ordinary name, the upper side is only the way to held files, or hides a directory that has guarded
	 * ones. */
	if (!view.reviewed && !guarded && !real_is_directory)
		return;
	if (!view.reviewed && !masked && bases_real_has_changed(place->path, &place->real))
		return;

	place->upper_wins = true;
	/* A directory that lies over a real file cannot have real files in it. */
	if (upper_is_directory && place->real.st_mode && upper.guard == GUARD_NONE && !view.reviewed)
		upper = (struct verdict){ GUARD_PROTECTED, .traits = TRAIT_PROTECTED };
	place->verdict = upper;
}

static enum source source_of(const struct place *place)
{
	if (place->upper_wins)
		return is_whiteout(&place->upper) ? SOURCE_NONE : SOURCE_UPPER;
	if (place->real.st_mode)
		return place->verdict.guard == GUARD_MASKED && !S_ISDIR(place->real.st_mode) ? SOURCE_MASK
											     : SOURCE_REAL;
	if (streq(place->name, "locked") && (judge_as(place, S_IFREG).traits & TRAIT_WORKTREE_LOCK))
		return SOURCE_MASK;
	return SOURCE_NONE;
}

int place_find(struct node *directory, const char *name, struct place *place)
{
	if (strlen(name) > NAME_MAX) {
		errno = ENAMETOOLONG;
		return -1;
	}

	const char *above = node_path(directory);
	if (!above || directory_open(directory) < 0)
		return -1;

	*place = (struct place){ directory, name, real_join(above, name), .source = SOURCE_NONE };
	if (look(directory->real_fd, name, &place->real) < 0 || look(directory->upper_fd, name, &place->upper) < 0)
		return -1;

	const int searched = scan_if_moved(&view.judge, &place->real);
	if (searched)
		return searched < 0 ? -1 : place_find(directory, name, place);
	if (place->real.st_mode)
		place->verdict =
			verdict_with_hard_links(&view.judge, judge_as(place, place->real.st_mode), &place->real);
	place->real_verdict = place->verdict;
	place->real_is_ordinary = !view.reviewed && place->verdict.guard == GUARD_NONE && !S_ISDIR(place->real.st_mode);
	if (place->upper.st_mode)
		weigh_upper(place);
	place->source = source_of(place);
	place->held = view.reviewed || place->upper_wins || place->verdict.guard != GUARD_NONE ||
		      place->source == SOURCE_MASK;
	return 0;
}

static int find_top(struct place *place)
{
	*place = (struct place){ .name = ".", .path = "", .held = view.reviewed, .upper_wins = view.reviewed };
	place->source = view.reviewed ? SOURCE_UPPER : SOURCE_REAL;
	place->verdict = verdict_of_top(&view.judge);
	if (fstat(view.judge.top.fd, &place->real) < 0)
		return -1;
	return view.upper < 0 ? 0 : fstat(view.upper, &place->upper);
}

int place_refresh(struct place *place)
{
	return place->directory ? place_find(place->directory, place->name, place) : find_top(place);
}

int place_of_node(struct node *node, struct place *place)
{
	if (node == view.top)
		return find_top(place);
	if (node->parent && place_find(node->parent, arena_strdup(node->name), place) < 0)
		return -1;
	if (node->parent && place_adopt(place, node))
		return 0;
	if (node->parent)
		node_detach(node);
	errno = ESTALE;
	return -1;
}

void place_judge_for(struct place *place, mode_t type)
{
	const struct verdict verdict = judge_as(place, type);

	/* Only a link was guarded at this name, and the file that replaces it is not. */
	if (place->real_is_ordinary && place->upper_wins && verdict.guard == GUARD_NONE) {
		place->verdict = verdict;
		place->held = false;
	}
	/* What hides a mask stays a mask's replacement, whatever its type. */
	if (place->source == SOURCE_NONE || verdict.guard >= place->verdict.guard)
		place->verdict = verdict;
	place->held |= verdict.guard != GUARD_NONE;
}

const struct stat *place_status(const struct place *place)
{
	return place->source == SOURCE_UPPER ? &place->upper : &place->real;
}

int place_source_directory(const struct place *place)
{
	if (!place->directory)
		return place->source == SOURCE_UPPER ? view.upper : view.judge.top.fd;
	if (directory_open(place->directory) < 0)
		return -1;
	return place->source == SOURCE_UPPER ? place->directory->upper_fd : place->directory->real_fd;
}

mode_t place_type(const struct place *place)
{
	if (place->source == SOURCE_NONE)
		return 0;
	return place->source == SOURCE_MASK ? S_IFREG : place_status(place)->st_mode & S_IFMT;
}

struct identity place_identity(const struct place *place)
{
	const struct stat *status = place_status(place);
	struct identity identity = { .type = place_type(place) };

	/* A directory is the same for as long as its name has one. */
	if (S_ISDIR(identity.type) || place->source == SOURCE_MASK)
		return identity;
	identity.number = hash_bytes(status->st_dev, &status->st_ino, sizeof(status->st_ino));
	/* The kernel keeps a link's target for ever, and a new link often gets the inode number of the old one. */
	if (S_ISLNK(identity.type))
		identity.number ^= (uint64_t)clock_nanoseconds(status->st_mtim) + (uint64_t)status->st_size;
	return identity;
}

bool place_is_listed(const struct place *place)
{
	if (place->source == SOURCE_NONE || place->source == SOURCE_MASK)
		return false;
	/* In a masked directory, the way to what is unmasked must stay open. */
	return place->source == SOURCE_UPPER || place->directory->verdict.guard != GUARD_MASKED ||
	       view.judge.unmask.count;
}

bool place_adopt(const struct place *place, struct node *node)
{
	const struct identity identity = place_identity(place);

	if (identity.type != node->identity.type)
		return false;
	if (identity.number == node->identity.number)
		return true;
	if (node->handles || !S_ISREG(identity.type))
		return false;
	node->identity = identity;
	node->settled = false;
	node_invalidate_content(node);
	return true;
}

static bool shows_real_directory(const struct place *place)
{
	return S_ISDIR(place->real.st_mode) && S_ISDIR(place_type(place));
}

static bool shows_upper_directory(const struct place *place)
{
	return S_ISDIR(place->upper.st_mode) && S_ISDIR(place_type(place));
}

static bool watch_side(struct watch *watch, bool shown, int directory, const char *name)
{
	if (shown)
		return watch_set(watch, directory, name) == 0;
	watch_clear(watch);
	return true;
}

static void watch_directory(const struct place *place, struct node *node)
{
	const struct node *parent = place->directory;
	const bool real = watch_side(&node->real_watch, shows_real_directory(place),
				     parent ? parent->real_fd : view.judge.top.fd, place->name);
	const bool upper = watch_side(&node->upper_watch, shows_upper_directory(place),
				      parent ? parent->upper_fd : view.upper, place->name);

	node->watched = real && upper && (!parent || parent->watched);
}

struct node *place_node(struct place *place)
{
	struct node *node = node_child(place->directory, place->name);

	if (node && place_adopt(place, node))
		return node_hold(node);
	if (node)
		node_detach(node);
	node = node_new(place->directory, place->name, place_identity(place));
	if (!S_ISDIR(node->identity.type))
		return node;

	/* A change from before the watch causes no event, so the directory is looked at again after it. */
	struct place again = *place;
	watch_directory(place, node);
	if (place_refresh(&again) == 0 && place_adopt(&again, node))
		*place = again;
	return node;
}

static int open_side(bool shown, int directory, const char *name, int *fd)
{
	*fd = shown ? openat(directory, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;
	if (!shown || *fd >= 0)
		return 0;
	if (errno == ENOENT || errno == ENOTDIR)
		errno = ESTALE;
	return -1;
}

static void remember_opened(struct node *directory)
{
	if (opened.count == opened.capacity) {
		opened.capacity += OPEN_DIRECTORIES_MAX;
		opened.nodes = reallocarray(opened.nodes, opened.capacity, sizeof(struct node *));
		if (!opened.nodes)
			abort();
	}
	opened.nodes[opened.count++] = node_hold(directory);
	opened.any_unwatched |= !directory->watched;
	directory->is_open = true;
}

/* The scan at the start has not seen what the host has put in a directory since, while that was not watched. */
static int scan_if_changed(struct node *directory, const struct place *place)
{
	const bool changed = clock_nanoseconds(place->real.st_ctim) >= view.started;

	if (directory->settled || !changed || !shows_real_directory(place) ||
	    (place->verdict.traits & TRAIT_DEPENDENCY))
		return 0;
	directory->settled = true;
	return scan_directory(&view.judge, place->path, place->verdict);
}

int directory_open(struct node *directory)
{
	struct place place;

	if (directory->is_open && node_is_attached(directory))
		return 0;
	if (place_of_node(directory, &place) < 0)
		return -1;

	const struct node *parent = place.directory;
	if (!parent || shows_real_directory(&place) != (directory->real_watch.number != 0) ||
	    shows_upper_directory(&place) != (directory->upper_watch.number != 0))
		watch_directory(&place, directory);
	if (scan_if_changed(directory, &place) < 0)
		return -1;

	cleanup_fd int real = -1;
	if (open_side(shows_real_directory(&place), parent ? parent->real_fd : view.judge.top.fd, place.name, &real) <
		    0 ||
	    open_side(shows_upper_directory(&place), parent ? parent->upper_fd : view.upper, place.name,
		      &directory->upper_fd) < 0)
		return -1;
	directory->real_fd = take_fd(&real);
	directory->verdict = place.verdict;
	remember_opened(directory);
	return 0;
}

void directory_close(struct node *directory)
{
	if (!directory->is_open)
		return;
	close_fd(&directory->real_fd);
	close_fd(&directory->upper_fd);
	directory->is_open = false;
}

void directories_close(void)
{
	for (size_t i = 0; i < opened.count; i++) {
		directory_close(opened.nodes[i]);
		node_release(opened.nodes[i], 1);
	}
	opened.count = 0;
	opened.any_unwatched = false;
	opened.generation = view.judge.generation;
}

void directories_trim(void)
{
	if (opened.count > OPEN_DIRECTORIES_MAX || opened.any_unwatched || opened.generation != view.judge.generation)
		directories_close();
}

int directory_names(struct node *directory, struct strings *names)
{
	struct strings upper = { 0 };

	*names = (struct strings){ 0 };
	if (directory_open(directory) < 0 ||
	    (directory->real_fd >= 0 && dir_list(directory->real_fd, ".", names) < 0) ||
	    (directory->upper_fd >= 0 && dir_list(directory->upper_fd, ".", &upper) < 0))
		return -1;
	if (upper.count)
		*names = strings_union(*names, upper);
	return 0;
}

int directory_is_empty(struct node *directory)
{
	struct strings names;
	struct place place;

	if (directory_names(directory, &names) < 0)
		return -1;
	list_each (name, names) {
		if (place_find(directory, *name, &place) < 0)
			return -1;
		if (place_is_listed(&place))
			return 0;
	}
	return 1;
}
