#include "project/view/upper.h"

#include <fcntl.h>
#include <stdio.h>

#include "project/review/layer.h"
#include "project/undo/recording.h"
#include "project/view/bases.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/path.h"
#include "util/random.h"
#include "util/text.h"

static int temporary = -1;

static int open_in_layer(const char *name)
{
	if (mkdirat(view.layer, name, 0700) < 0 && errno != EEXIST)
		return -1;
	return openat(view.layer, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

int upper_begin(void)
{
	temporary = open_in_layer(LAYER_TEMPORARY);
	if (temporary < 0)
		return -1;
	return bases_open();
}

struct draft upper_new_draft(void)
{
	return (struct draft){ temporary, random_name() };
}

static void discard(struct draft draft)
{
	const int cause = errno;

	(void)tree_remove(draft.directory, draft.name);
	errno = cause;
}

/* The user's change has won, but the sandbox's earlier version must not be lost. */
static int set_superseded_aside(struct place *place)
{
	cleanup_fd int aside = open_in_layer(LAYER_SUPERSEDED);
	const char *name = arena_printf("%s_%.200s", clock_timestamp(), place->name);
	const int upper = place->directory->upper_fd;

	if (S_ISCHR(place->upper.st_mode) ? unlinkat(upper, place->name, 0) : renameat(upper, place->name, aside, name))
		return -1;
	place->upper.st_mode = 0;
	return 0;
}

static bool was_read(const struct place *place)
{
	const struct node *node = node_child(place->directory, place->name);

	return node && node->was_opened && !node_is_stale(node);
}

int upper_prepare(struct place *place)
{
	if (upper_make_directory(place->directory) < 0 || recording_note_held(place) < 0)
		return -1;
	if (place->upper.st_mode && !place->upper_wins && set_superseded_aside(place) < 0)
		return -1;
	if (!place->upper.st_mode && bases_record(place->path, &place->real, was_read(place)) < 0)
		return -1;
	return place->directory->upper_fd;
}

static int put_in_place(const struct place *place, struct draft draft, int upper)
{
	if (!place->upper.st_mode) {
		if (renameat2(draft.directory, draft.name, upper, place->name, RENAME_NOREPLACE) == 0)
			return 0;
		/* Another sandbox has been quicker, so the request is served again. */
		if (errno == EEXIST)
			errno = EINPROGRESS;
		if (errno != EINVAL)
			return -1;
	}
	if (renameat(draft.directory, draft.name, upper, place->name) == 0)
		return 0;

	/* A rename cannot put a file in the place of a directory, nor the reverse. */
	if (errno != EISDIR && errno != ENOTDIR && errno != ENOTEMPTY && errno != EEXIST)
		return -1;
	if (renameat2(draft.directory, draft.name, upper, place->name, RENAME_EXCHANGE) < 0)
		return -1;
	discard(draft);
	return 0;
}

int upper_install(struct place *place, struct draft draft)
{
	const int upper = upper_prepare(place);

	if (upper >= 0 && put_in_place(place, draft, upper) == 0)
		return place_refresh(place);
	discard(draft);
	return -1;
}

int upper_make_directory(struct node *directory)
{
	struct place place;

	if (directory_open(directory) < 0)
		return -1;
	if (directory->upper_fd >= 0)
		return 0;
	if (place_of_node(directory, &place) < 0)
		return -1;

	/* Another sandbox's server may have made it since we opened this directory, or may make it now. */
	if (!S_ISDIR(place.upper.st_mode)) {
		const int upper = upper_prepare(&place);

		if (upper < 0 || (mkdirat(upper, place.name, place.real.st_mode & ALLPERMS) < 0 && errno != EEXIST))
			return -1;
		(void)utimensat(upper, place.name, (struct timespec[]){ place.real.st_atim, place.real.st_mtim },
				AT_SYMLINK_NOFOLLOW);
	}
	directory_close(directory);
	return directory_open(directory);
}

static int make_whiteout(int directory, const char *name)
{
	return mknodat(directory, name, S_IFCHR, 0);
}

static int hide_real_entries(const struct place *place, struct draft draft)
{
	cleanup_fd int directory = openat(draft.directory, draft.name, O_PATH | O_DIRECTORY | O_CLOEXEC);
	struct strings names;

	if (directory < 0 || dir_list(place->directory->real_fd, place->name, &names) < 0)
		return -1;
	list_each (name, names)
		if (make_whiteout(directory, *name) < 0)
			return -1;
	return 0;
}

int upper_make_empty_directory(struct place *place, mode_t mode)
{
	const struct draft draft = upper_new_draft();

	if (directory_open(place->directory) < 0 || mkdirat(draft.directory, draft.name, mode) < 0)
		return -1;
	if (S_ISDIR(place->real.st_mode) && hide_real_entries(place, draft) < 0) {
		discard(draft);
		return -1;
	}
	return upper_install(place, draft);
}

int upper_drop(struct place *place)
{
	if (!place->upper.st_mode)
		return 0;
	if (!place->upper_wins && !S_ISDIR(place->upper.st_mode))
		return set_superseded_aside(place) < 0 ? -1 : place_refresh(place);

	/* A directory leaves in one step, so that no whiteout in it goes before the others. */
	const struct draft draft = upper_new_draft();
	if (directory_open(place->directory) < 0 ||
	    renameat(place->directory->upper_fd, place->name, draft.directory, draft.name) < 0)
		return -1;
	discard(draft);
	return place_refresh(place);
}

/* The real config.lock comes and goes as others work, and is no file that the sandbox could have deleted. */
static bool is_own_git_lock(const struct place *place)
{
	return place->source == SOURCE_UPPER && place->verdict.guard == GUARD_MASKED &&
	       !(place->verdict.traits & (TRAIT_MASKED | TRAIT_SECRET)) && text_ends_with(place->name, ".lock");
}

int upper_delete(struct place *place)
{
	if (!place->real.st_mode || is_own_git_lock(place))
		return upper_drop(place);

	/* The base of a hidden directory has its present mtime, by which we tell when the user adds to it. */
	if (!view.reviewed && S_ISDIR(place->real.st_mode)) {
		if (bases_record(place->path, &place->real, false) < 0)
			return -1;
		place->upper_wins |= S_ISDIR(place->upper.st_mode);
	}

	const struct draft draft = upper_new_draft();
	if (make_whiteout(draft.directory, draft.name) < 0)
		return -1;
	return upper_install(place, draft);
}

/* An empty directory with a guarded name is a held change, and stays. */
static void remove_if_only_directories(int parent, const char *path, struct verdict verdict)
{
	cleanup_fd int directory = openat(parent, path_name(path), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct strings names;

	if (verdict.guard != GUARD_NONE || directory < 0 || dir_list(directory, ".", &names) < 0)
		return;
	list_each (name, names) {
		const char *child = path_join(path, *name);

		/* A directory that lies over a real file is a held change too. */
		if (faccessat(view.judge.top.fd, path_join(child, "."), F_OK, 0) == 0 || errno == ENOENT)
			remove_if_only_directories(directory, child, verdict_in(&view.judge, verdict, child, S_IFDIR));
	}
	(void)unlinkat(parent, path_name(path), AT_REMOVEDIR);
}

void upper_prune(struct place *place)
{
	if (!S_ISDIR(place->upper.st_mode) || place->held || directory_open(place->directory) < 0)
		return;
	remove_if_only_directories(place->directory->upper_fd, place->path, place->verdict);
	directories_close();
	(void)place_refresh(place);
}
