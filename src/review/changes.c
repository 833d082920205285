#include "review/changes.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/xattr.h>

#include "guard/git_dir.h"
#include "guard/git_index.h"
#include "review/beneath.h"
#include "review/content.h"
#include "review/outset.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/clock.h"
#include "util/path.h"
#include "util/text.h"

struct scan {
	struct tree *tree;
	struct ledger ledger;
	opt_i64 since;
	struct census outset;
};

/* A directory on both sides. A side that has none there is -1. */
struct level {
	size_t index, depth;
	int real, upper;
	bool hides;     /* nothing real shows through it */
	bool displaced; /* the real one was moved here during the run, and so was all in it */
};

int tree_open(struct tree *tree, const struct sandbox *sandbox, const char *path)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
	const char *layer = sandbox_layer_path(sandbox->path, path);

	*tree = (struct tree){ .path = path, .real = -1, .upper = -1, .layer = open(layer, flags) };
	if (tree->layer < 0 || (tree->upper = beneath_open(tree->layer, "upper", flags)) < 0)
		return errno == ENOENT ? 0 : fail_errno("open %s", layer);

	tree->real = file_open_resolved(AT_FDCWD, path, flags, RESOLVE_NO_SYMLINKS);
	if (tree->real < 0)
		return fail_errno("open %s, which sandbox %s has changed (put it back, or discard the changes)", path,
				  sandbox->name);
	return 0;
}

void tree_close(struct tree *tree)
{
	close_fd(&tree->real);
	close_fd(&tree->layer);
	close_fd(&tree->upper);
}

int stamp_take(int directory, const char *name, struct stamp *stamp)
{
	struct stat status;

	*stamp = (struct stamp){ 0 };
	if (directory < 0)
		return 0;
	if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? 0 : -1;

	*stamp = (struct stamp){
		.mode = status.st_mode,
		.links = (uint32_t)status.st_nlink,
		.uid = status.st_uid,
		.gid = status.st_gid,
		.inode = status.st_ino,
		.size = (uint64_t)status.st_size,
		.modified = clock_nanoseconds(status.st_mtim),
		.changed = clock_nanoseconds(status.st_ctim),
	};
	return 0;
}

static bool has_xattr(int fd, const char *name)
{
	return fgetxattr(fd, name, NULL, 0) >= 0;
}

static bool is_opaque(int directory)
{
	char value;

	return fgetxattr(directory, OVERLAY_XATTR("opaque"), &value, 1) == 1 && value == 'y';
}

/* Each would mean that the file's content lies elsewhere. */
static bool has_foreign_marks(int fd)
{
	static const char *const marks[] = { OVERLAY_XATTR("redirect"), OVERLAY_XATTR("metacopy"),
					     "trusted.overlay.redirect", "trusted.overlay.metacopy",
					     "trusted.overlay.opaque" };

	if (flistxattr(fd, NULL, 0) == 0)
		return false;
	array_each (mark, marks)
		if (has_xattr(fd, *mark))
			return true;
	return false;
}

/* No program can set a ctime. Some file systems keep only whole seconds of it. */
static bool touched_in_run(const struct scan *scan, const struct stamp *real)
{
	const int64_t slack = real->changed % NANOSECONDS_PER_SECOND ? 0 : NANOSECONDS_PER_SECOND;

	return scan->since.set && real->mode && real->changed + slack > scan->since.value;
}

static const struct change *parent_of(const struct scan *scan, const struct change *change)
{
	return &scan->tree->changes.items[change->parent];
}

/*
 * The kernel marks what it has copied up, so a marked file with no real one was deleted by the user, unless
 * the sandbox only renamed or linked it here. Nothing was deleted from a directory that has not been touched.
 */
static bool was_deleted_in_run(const struct scan *scan, const struct change *change, int kept)
{
	const struct stamp *file = &change->kept;
	const bool written = file->links == 1 && file->modified > scan->since.value;

	return kept >= 0 && (stamp_is_dir(file) || written) && touched_in_run(scan, &parent_of(scan, change)->real) &&
	       has_xattr(kept, OVERLAY_XATTR("origin"));
}

static const uint64_t *at_outset(const struct scan *scan, const struct change *change)
{
	return census_find(scan->outset, scan->tree->path, change->path);
}

static struct stamp find_base(const struct scan *scan, const struct level *level, const struct change *change, int kept)
{
	const struct stamp *known = ledger_find(scan->ledger, change->path);

	if (known)
		return *known;
	if (!scan->since.set)
		return (struct stamp){ 0 };

	bool disputed = change->real.mode ? level->displaced || touched_in_run(scan, &change->real)
					  : was_deleted_in_run(scan, change, kept);
	if (!disputed)
		return change->real;

	const uint64_t *staged = change->real.staged ? at_outset(scan, change) : NULL;
	return (struct stamp){ .mode = STAMP_DISPUTED, .staged = staged ? *staged : 0 };
}

static bool has_same_mode(const struct stamp *a, const struct stamp *b)
{
	return (a->mode & S_IFMT) == (b->mode & S_IFMT) && stamp_permissions(a) == stamp_permissions(b);
}

static void compare(const struct level *level, const char *name, struct change *change)
{
	const struct stamp *real = &change->real, *kept = &change->kept;

	change->differs = !has_same_mode(real, kept);
	if (!change->differs && (S_ISREG(kept->mode) || S_ISLNK(kept->mode)))
		change->differs =
			real->staged && kept->staged
				? real->staged != kept->staged && change->base.staged != kept->staged
				: real->size != kept->size || !content_is_equal(level->real, level->upper, name);

	if (!change->differs)
		change->base = *real;
	else if (stamp_is_dir(real) && stamp_is_dir(kept) && has_same_mode(&change->base, kept))
		change->differs = false; /* the new mode is the user's */
}

/* A whiteout is a device. No other device, and no socket, is worth having either. */
static bool is_carried(const struct stamp *kept)
{
	return S_ISREG(kept->mode) || S_ISDIR(kept->mode) || S_ISLNK(kept->mode) || S_ISFIFO(kept->mode);
}

static const char *unreadable(void)
{
	return errno == EXDEV ? "something is mounted there" : arena_printf("it cannot be read (%s)", strerror(errno));
}

/* Opens, of both sides, what there is more to be learned from. */
static const char *open_sides(const struct level *level, const char *name, struct change *change, struct level *below)
{
	if (stamp_take(level->real, name, &change->real) < 0 || stamp_take(level->upper, name, &change->kept) < 0)
		return unreadable();

	change->in_layer = change->kept.mode;
	if (!is_carried(&change->kept))
		change->kept = (struct stamp){ 0 };
	if (below->depth > CHANGES_DEPTH_MAX || strlen(change->path) > CHANGES_PATH_MAX)
		return "it lies too deep";

	if (stamp_is_dir(&change->real) && (below->real = beneath_open(level->real, name, O_RDONLY | O_DIRECTORY)) < 0)
		return unreadable();
	if ((stamp_is_dir(&change->kept) || S_ISREG(change->kept.mode)) &&
	    (below->upper = beneath_open(level->upper, name, O_RDONLY | O_NONBLOCK | O_NOCTTY)) < 0)
		return unreadable();
	if (below->upper >= 0 && has_foreign_marks(below->upper))
		return "an overlay with other options than ours has written it";
	return NULL;
}

/* Where the guards have not walked: a move sets a directory's ctime and not its mtime, and both of its new parent's. */
static bool was_moved_in_run(const struct scan *scan, const struct change *change)
{
	const struct change *parent = parent_of(scan, change);

	if (!stamp_is_dir(&change->real) || !touched_in_run(scan, &change->real))
		return false;

	const uint64_t *inode = at_outset(scan, change), *around = at_outset(scan, parent);
	if (inode ? *inode : around && *around)
		return !inode || *inode != change->real.inode;
	return change->real.changed > change->real.modified && parent->real.modified > scan->since.value;
}

static int scan_level(struct scan *scan, const struct level *level);

static int scan_name(struct scan *scan, const struct level *level, const char *name)
{
	struct tree *tree = scan->tree;
	const char *directory = tree->changes.items[level->index].path;
	struct change change = { .path = level->index ? path_join(directory, name) : name, .parent = level->index };
	struct level below = { tree->changes.count, level->depth + 1, .real = -1, .upper = -1 };

	change.obstacle = open_sides(level, name, &change, &below);
	if (streq(name, "index")) {
		change.real.staged = content_staged(level->real, name);
		change.kept.staged = content_staged(level->upper, name);
	}
	change.base = find_base(scan, level, &change, below.upper);
	change.differs = change.obstacle;
	if (!change.obstacle)
		compare(level, name, &change);

	if (!stamp_is_dir(&change.kept))
		close_fd(&below.upper);
	change.opaque = below.upper >= 0 && !change.obstacle && is_opaque(below.upper);
	below.hides = level->hides || change.opaque || below.upper < 0;
	below.displaced = level->displaced || was_moved_in_run(scan, &change);
	list_push(&tree->changes, change);

	int result = change.obstacle ? 0 : scan_level(scan, &below);
	close_fd(&below.real);
	close_fd(&below.upper);
	return result;
}

static int scan_level(struct scan *scan, const struct level *level)
{
	struct strings names = { 0 }, hidden = { 0 };

	if ((level->upper >= 0 && dir_list(level->upper, ".", &names) < 0) ||
	    (level->real >= 0 && level->hides && dir_list(level->real, ".", &hidden) < 0))
		return fail_within("%s", scan->tree->changes.items[level->index].path);
	list_each (name, hidden)
		list_push(&names, *name);

	strings_sort_unique(&names);
	list_each (name, names)
		if (scan_name(scan, level, *name) < 0)
			return -1;
	return 0;
}

static bool may_have_been_deleted(const struct scan *scan, const struct change *change)
{
	const struct stamp *parent = &parent_of(scan, change)->real;

	return change->kept.mode && !change->real.mode && !change->base.mode && stamp_is_dir(parent) &&
	       touched_in_run(scan, parent) && !ledger_find(scan->ledger, change->path);
}

/* A file that the sandbox has replaced whole bears no mark of the real one, but git knows that there was one. */
static void dispute_deleted_tracked(const struct scan *scan)
{
	struct strings suspects = { 0 };

	list_each (change, scan->tree->changes)
		if (may_have_been_deleted(scan, change))
			list_push(&suspects, change->path);

	const char *git_dir = suspects.count ? git_dir_of(scan->tree->path) : NULL;
	if (!git_dir)
		return;

	strings_sort_unique(&suspects);
	const struct strings tracked = git_index_filter(git_dir, suspects);
	list_each (change, scan->tree->changes)
		if (strings_sorted_contain(tracked, change->path))
			change->base.mode = STAMP_DISPUTED;
}

int tree_read_changes(struct tree *tree, const struct sandbox *sandbox)
{
	struct change top = { .path = ".", .in_layer = true };

	tree->changes.count = 0;
	if (tree->upper < 0)
		return 0;
	if (stamp_take(tree->real, ".", &top.real) < 0)
		return fail_errno("inspect %s", tree->path);

	top.kept = top.base = top.real;
	list_push(&tree->changes, top);

	struct scan scan = { tree, ledger_load(tree->layer), sandbox->record.since, outset_load(sandbox) };
	if (scan_level(&scan, &(struct level){ .real = tree->real, .upper = tree->upper }) < 0)
		return -1;
	dispute_deleted_tracked(&scan);
	return 0;
}

const char *change_conflict(const struct change *change)
{
	const struct stamp *base = &change->base;

	if (!change->differs || stamps_agree(base, &change->real))
		return NULL;
	if (change->real.mode)
		return base->mode == STAMP_DISPUTED ? "created or changed" : base->mode ? "changed" : "created";

	/* A file does not become a directory in one step, nor the reverse, so an apply may have stopped here. */
	return base->mode != STAMP_DISPUTED && stamp_is_dir(base) != stamp_is_dir(&change->kept) ? NULL : "deleted";
}
