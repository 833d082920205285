#include "project/review/changes.h"

#include <fcntl.h>
#include <sys/xattr.h>

#include "git/staged.h"
#include "project/review/commits.h"
#include "project/review/layer.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/clock.h"
#include "util/copy.h"
#include "util/path.h"
#include "util/text.h"
#include "util/untrusted.h"

enum {
	CHANGES_DEPTH_MAX = 256,
	CHANGES_PATH_MAX = 3800,
};

struct scan {
	struct tree *tree;
	struct ledger ledger;
	opt_i64 since; /* as in the sandbox's record */
};

/* One directory, in the real tree and in the upper directory. The descriptor is -1 on a side that lacks it. */
struct level {
	size_t index, depth;
	int real, upper;
	bool hides;     /* no real file shows through the upper side */
	bool displaced; /* the user moved the real directory here during the run, with all that it holds */
};

int tree_open(struct tree *tree, const struct sandbox *sandbox, const char *path)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
	const char *overlay = sandbox_layer_path(sandbox->path, path);

	*tree = (struct tree){ .path = path, .real = -1, .upper = -1, .overlay = open(overlay, flags) };
	if (tree->overlay >= 0)
		tree->upper = untrusted_open(tree->overlay, LAYER_UPPER, flags);
	if (tree->upper < 0)
		return errno == ENOENT ? 0 : fail_errno("open %s", overlay);

	tree->real = untrusted_open(AT_FDCWD, path, flags);
	if (tree->real < 0 && errno == ENOENT && !layer_has_files(overlay, LAYER_UPPER))
		close_fd(&tree->upper);
	else if (tree->real < 0)
		return fail_errno("open %s, which sandbox %s has changed (put it back, or discard the changes)", path,
				  sandbox->name);
	return 0;
}

void tree_close(struct tree *tree)
{
	close_fd(&tree->real);
	close_fd(&tree->overlay);
	close_fd(&tree->upper);
}

static bool is_opaque(int directory)
{
	char value;

	return fgetxattr(directory, OVERLAY_XATTR("opaque"), &value, 1) == 1 && value == 'y';
}

/* Each of these attributes would mean that the file's true content lies elsewhere. */
static bool has_foreign_marks(int fd)
{
	static const char *const marks[] = { OVERLAY_XATTR("redirect"), OVERLAY_XATTR("metacopy"),
					     "trusted.overlay.redirect", "trusted.overlay.metacopy",
					     "trusted.overlay.opaque" };

	if (flistxattr(fd, NULL, 0) == 0)
		return false;
	array_each (mark, marks)
		if (fgetxattr(fd, *mark, NULL, 0) >= 0)
			return true;
	return false;
}

static bool has_same_mode(const struct stamp *a, const struct stamp *b)
{
	return (a->mode & S_IFMT) == (b->mode & S_IFMT) && stamp_permissions(a) == stamp_permissions(b);
}

/* Compares two regular files of the same size, or two links. A file that cannot be read counts as different. */
static bool has_same_content(const struct level *level, const char *name, bool is_link)
{
	struct bytes real_target, kept_target;

	if (is_link)
		return untrusted_read_link(level->real, name, &real_target) == 0 &&
		       untrusted_read_link(level->upper, name, &kept_target) == 0 &&
		       streq(real_target.data, kept_target.data);

	cleanup_fd int real = untrusted_open_file(level->real, name);
	cleanup_fd int kept = untrusted_open_file(level->upper, name);
	return real >= 0 && kept >= 0 && copy_is_equal(real, kept);
}

static bool differs(const struct level *level, const char *name, const struct change *change)
{
	const struct stamp *real = &change->real, *kept = &change->kept;

	if (!has_same_mode(real, kept))
		return true;
	if (!S_ISREG(kept->mode) && !S_ISLNK(kept->mode))
		return false;

	/* Git rewrites its index even when nothing is staged, so an index is compared by what it stages. */
	if (real->staged && kept->staged)
		return real->staged != kept->staged && change->base.staged != kept->staged;
	return real->size != kept->size || !has_same_content(level, name, S_ISLNK(kept->mode));
}

static void compare(const struct level *level, const char *name, struct change *change)
{
	const struct stamp *real = &change->real, *kept = &change->kept;

	change->differs = differs(level, name, change);
	if (!change->differs)
		change->base = *real;
	else if (stamp_is_dir(real) && stamp_is_dir(kept) && has_same_mode(&change->base, kept))
		change->differs = false; /* it is the user who has changed the directory's mode */
}

/* Devices and sockets are never applied. A whiteout is a device, so it reads as a deletion. */
static bool is_carried(const struct stamp *kept)
{
	return S_ISREG(kept->mode) || S_ISDIR(kept->mode) || S_ISLNK(kept->mode) || S_ISFIFO(kept->mode);
}

static const char *unreadable(void)
{
	return errno == EXDEV ? "something is mounted there" : arena_printf("it cannot be read (%s)", strerror(errno));
}

/* Stamps `name` on both sides, and opens what must be read further. Returns an obstacle, or NULL. */
static const char *open_sides(const struct level *level, const char *name, struct change *change, struct level *below)
{
	if (stamp_take(level->real, name, &change->real) < 0 || stamp_take(level->upper, name, &change->kept) < 0)
		return unreadable();

	change->in_upper = change->kept.mode;
	change->written = change->kept.changed;
	if (!is_carried(&change->kept))
		change->kept = (struct stamp){ 0 };
	if (below->depth > CHANGES_DEPTH_MAX || strlen(change->path) > CHANGES_PATH_MAX)
		return "it lies too deep";

	if (stamp_is_dir(&change->real)) {
		below->real = untrusted_open(level->real, name, O_RDONLY | O_DIRECTORY);
		if (below->real < 0)
			return unreadable();
	}
	if (stamp_is_dir(&change->kept) || S_ISREG(change->kept.mode)) {
		below->upper = untrusted_open(level->upper, name, O_RDONLY | O_NONBLOCK | O_NOCTTY);
		if (below->upper < 0)
			return unreadable();
	}
	if (below->upper >= 0 && has_foreign_marks(below->upper))
		return "an overlay with other options than ours has written it";
	return NULL;
}

/* This goes by the ctime, which no program can set. Some file systems keep only whole seconds of it. */
static bool was_touched(const struct scan *scan, const struct stamp *real)
{
	const int64_t slack = real->changed % NANOSECONDS_PER_SECOND ? 0 : NANOSECONDS_PER_SECOND;

	return scan->since.set && real->mode && real->changed + slack > scan->since.value;
}

/* A move sets a directory's ctime alone, and its new parent's mtime. */
static bool was_moved(const struct scan *scan, const struct change *change)
{
	const struct stamp *real = &change->real, *parent = &scan->tree->changes.items[change->parent].real;

	return stamp_is_dir(real) && was_touched(scan, real) && real->changed > real->modified &&
	       parent->modified > scan->since.value;
}

/* The kernel marks a file that it has copied up, but the sandbox may have renamed or linked that file here. */
static bool was_deleted(const struct scan *scan, const struct change *change, int kept)
{
	const struct stamp *file = &change->kept;
	const bool written = file->links == 1 && file->modified > scan->since.value;

	return was_touched(scan, &scan->tree->changes.items[change->parent].real) && (stamp_is_dir(file) || written) &&
	       fgetxattr(kept, OVERLAY_XATTR("origin"), NULL, 0) >= 0;
}

/*
 * The project view writes each base into the ledger. The kernel's overlay does not, so for its last run the base is the
 * real file as it is now, unless the user has touched that since the run began. `kept` is the sandbox's file, or -1.
 */
static struct stamp base_of(const struct scan *scan, const struct change *change, bool displaced, int kept)
{
	const struct stamp *known = ledger_find(scan->ledger, change->path);

	if (known)
		return *known;
	if (!scan->since.set)
		return (struct stamp){ 0 };
	if (change->real.mode ? displaced || was_touched(scan, &change->real) : was_deleted(scan, change, kept))
		return (struct stamp){ .mode = STAMP_DISPUTED };
	return change->real;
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
		change.real.staged = staged_digest(level->real, name);
		change.kept.staged = staged_digest(level->upper, name);
	}
	change.git_data = tree->changes.items[level->index].git_data || streq(name, ".git");
	change.base = base_of(scan, &change, level->displaced, below.upper);
	change.differs = change.obstacle;
	if (!change.obstacle)
		compare(level, name, &change);

	if (!stamp_is_dir(&change.kept))
		close_fd(&below.upper);
	change.opaque = below.upper >= 0 && !change.obstacle && is_opaque(below.upper);
	below.hides = level->hides || change.opaque || below.upper < 0;
	below.displaced = level->displaced || was_moved(scan, &change);
	list_push(&tree->changes, change);

	const int result = change.obstacle ? 0 : scan_level(scan, &below);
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
	list_append(&names, hidden);

	strings_sort_unique(&names);
	list_each (name, names)
		if (scan_name(scan, level, *name) < 0)
			return -1;
	return 0;
}

int tree_read_changes(struct tree *tree, const struct sandbox *sandbox)
{
	struct change top = { .path = ".",
			      .in_upper = true,
			      .git_data = !streq(tree->path, sandbox->record.kept.project) };

	tree->changes.count = 0;
	if (tree->upper < 0)
		return 0;
	if (stamp_take(tree->real, ".", &top.real) < 0)
		return fail_errno("inspect %s", tree->path);

	top.kept = top.base = top.real;
	list_push(&tree->changes, top);

	struct scan scan = { .tree = tree, .since = sandbox->record.since };
	if (ledger_load(tree->overlay, &scan.ledger) < 0 ||
	    scan_level(&scan, &(struct level){ .real = tree->real, .upper = tree->upper }) < 0)
		return -1;
	commits_protect(tree);
	return 0;
}

const char *change_conflict(const struct change *change)
{
	const struct stamp *base = &change->base;

	if (!change->differs || stamps_agree(base, &change->real))
		return NULL;
	if (base->mode == STAMP_DISPUTED)
		return change->real.mode ? "created or changed" : "deleted";
	if (change->real.mode)
		return base->mode ? "changed" : "created";

	/* A file is removed before a directory takes its place, or the reverse, so an apply may have stopped here. */
	return stamp_is_dir(base) != stamp_is_dir(&change->kept) ? NULL : "deleted";
}
