#include "project/review/history.h"

#include <sys/xattr.h>

#include "git/dir.h"
#include "git/index.h"
#include "util/clock.h"

struct history history_load(const struct tree *tree, const struct sandbox *sandbox)
{
	return (struct history){ tree, ledger_load(tree->layer), sandbox->record.since,
				 .outset = outset_load(sandbox) };
}

/* No program can set a ctime. Some file systems keep only whole seconds of it. */
static bool was_touched(const struct history *history, const struct stamp *real)
{
	const int64_t slack = real->changed % NANOSECONDS_PER_SECOND ? 0 : NANOSECONDS_PER_SECOND;

	return history->since.set && real->mode && real->changed + slack > history->since.value;
}

static const struct change *parent_of(const struct history *history, const struct change *change)
{
	return &history->tree->changes.items[change->parent];
}

static const uint64_t *at_outset(const struct history *history, const struct change *change)
{
	return census_find(history->outset.census, history->tree->path, change->path);
}

bool history_was_moved(const struct history *history, const struct change *change)
{
	const struct change *parent = parent_of(history, change);

	if (!stamp_is_dir(&change->real) || !was_touched(history, &change->real))
		return false;

	const uint64_t *inode = at_outset(history, change), *around = at_outset(history, parent);
	if (inode ? *inode : around && *around)
		return !inode || *inode != change->real.inode;

	/* The guards have not walked here. A move sets the ctime and not the mtime, and both of the new parent's. */
	return change->real.changed > change->real.modified && parent->real.modified > history->since.value;
}

static bool was_deleted(struct history *history, const struct change *change, bool displaced, int kept)
{
	const struct stamp *file = &change->kept;
	bool existed;

	if (!file->mode || !(displaced || was_touched(history, &parent_of(history, change)->real)))
		return false;
	if (outset_knows(&history->outset, history->tree->path, change->path, &existed))
		return existed;

	/* The kernel marks what it has copied up, but the sandbox may only have renamed or linked that here. */
	const bool written = file->links == 1 && file->modified > history->since.value;
	if ((stamp_is_dir(file) || written) && fgetxattr(kept, OVERLAY_XATTR("origin"), NULL, 0) >= 0)
		return true;
	list_push(&history->unsure, change->path);
	return false;
}

struct stamp history_base(struct history *history, const struct change *change, bool displaced, int kept)
{
	const struct stamp *known = ledger_find(history->ledger, change->path);

	if (known)
		return *known;
	if (!history->since.set)
		return (struct stamp){ 0 };

	const bool disputed = change->real.mode ? displaced || was_touched(history, &change->real)
						: was_deleted(history, change, displaced, kept);
	if (!disputed)
		return change->real;

	const uint64_t *staged = change->real.staged ? at_outset(history, change) : NULL;
	return (struct stamp){ .mode = STAMP_DISPUTED, .staged = staged ? *staged : 0 };
}

/* A file that the sandbox has replaced whole bears no mark of the real one. */
struct strings history_deleted_tracked(struct history *history)
{
	const char *git_dir = history->unsure.count ? git_dir_of(history->tree->path) : NULL;

	strings_sort_unique(&history->unsure);
	return git_dir ? git_index_filter(git_dir, history->unsure) : (struct strings){ 0 };
}
