#include "project/review/history.h"

#include <sys/xattr.h>

#include "git/dir.h"
#include "git/index.h"
#include "util/clock.h"

int history_load(struct history *history, const struct tree *tree, const struct sandbox *sandbox)
{
	*history = (struct history){ .tree = tree, .since = sandbox->record.since };
	if (ledger_load(tree->overlay, &history->ledger) < 0)
		return -1;
	return snapshot_load(sandbox, &history->snapshot);
}

/* This goes by the ctime, which no program can set. Some file systems keep only whole seconds of it. */
static bool was_touched(const struct history *history, const struct stamp *real)
{
	const int64_t slack = real->changed % NANOSECONDS_PER_SECOND ? 0 : NANOSECONDS_PER_SECOND;

	return history->since.set && real->mode && real->changed + slack > history->since.value;
}

static const struct change *parent_of(const struct history *history, const struct change *change)
{
	return &history->tree->changes.items[change->parent];
}

static const uint64_t *at_start(const struct history *history, const struct change *change)
{
	return snapshot_value(&history->snapshot, history->tree->path, change->path);
}

bool history_was_moved(const struct history *history, const struct change *change)
{
	const struct change *parent = parent_of(history, change);

	if (!stamp_is_dir(&change->real) || !was_touched(history, &change->real))
		return false;

	const uint64_t *inode = at_start(history, change), *parent_inode = at_start(history, parent);
	if (inode && *inode)
		return *inode != change->real.inode;
	if (!inode && parent_inode && *parent_inode)
		return true;

	/* The snapshot does not cover this place. A move sets a directory's ctime alone, and its new parent's mtime. */
	return change->real.changed > change->real.modified && parent->real.modified > history->since.value;
}

/* For a path with no real file: returns 1 if the user deleted one there during the run, 0 if not, or -1. */
static int was_deleted(struct history *history, const struct change *change, bool displaced, int kept)
{
	const struct stamp *file = &change->kept;

	if (!file->mode || !(displaced || was_touched(history, &parent_of(history, change)->real)))
		return 0;

	const enum snapshot_answer answer = snapshot_had(&history->snapshot, history->tree->path, change->path);
	if (answer == SNAPSHOT_FAILED)
		return -1;
	if (answer != SNAPSHOT_UNKNOWN)
		return answer == SNAPSHOT_PRESENT;

	/* The kernel marks a file that it has copied up, but the sandbox may have renamed or linked that file here. */
	const bool written = file->links == 1 && file->modified > history->since.value;
	if ((stamp_is_dir(file) || written) && fgetxattr(kept, OVERLAY_XATTR("origin"), NULL, 0) >= 0)
		return 1;
	list_push(&history->unsure, change->path);
	return 0;
}

int history_find_base(struct history *history, struct change *change, bool displaced, int kept)
{
	const struct stamp *known = ledger_find(history->ledger, change->path);
	int disputed;

	change->base = known ? *known : (struct stamp){ 0 };
	if (known || !history->since.set)
		return 0;

	if (change->real.mode)
		disputed = displaced || was_touched(history, &change->real);
	else
		disputed = was_deleted(history, change, displaced, kept);
	if (disputed <= 0) {
		change->base = change->real;
		return disputed;
	}

	const uint64_t *staged = change->real.staged ? at_start(history, change) : NULL;
	change->base = (struct stamp){ .mode = STAMP_DISPUTED, .staged = staged ? *staged : 0 };
	return 0;
}

/* A file that the sandbox has replaced whole has no "origin" mark, but git's index shows that there was a real one. */
struct strings history_deleted_tracked(struct history *history)
{
	const char *git_dir = history->unsure.count ? git_dir_of(history->tree->path) : NULL;

	strings_sort_unique(&history->unsure);
	return git_dir ? git_index_filter(git_dir, history->unsure) : (struct strings){ 0 };
}
