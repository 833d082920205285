#include "project/review/apply.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "project/review/commits.h"
#include "project/review/drafts.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/clock.h"
#include "util/copy.h"
#include "util/lock.h"
#include "util/path.h"
#include "util/untrusted.h"

enum {
	/* For more files than this, one flush of the whole file system is quicker than one each. */
	SINGLE_SYNCS_MAX = 256,
	TIME_STEP = 1000, /* nanoseconds */
};

struct progress {
	void (*show)(size_t done, size_t total);
	size_t done, total;
};

/* The work in one tree. The arrays have an item for each change. */
struct work {
	struct tree *tree;
	const char **drafts; /* the path at which the change is built, or NULL if it needs no draft */
	int64_t *times;      /* the mtime that its file gets */
	struct progress *progress;
};

typedef int step_function(const struct work *work, const struct change *change);

static size_t index_of(const struct work *work, const struct change *change)
{
	return (size_t)(change - work->tree->changes.items);
}

static bool has_real_parent(const struct work *work, const struct change *change)
{
	return stamp_is_dir(&work->tree->changes.items[change->parent].real);
}

const char *apply_objection(const struct change *change, const struct apply_options *options)
{
	const char *conflict = change_conflict(change);

	if (change->obstacle)
		return change->obstacle;
	if (conflict && (!options->force || change->names_commits))
		return arena_printf("conflict: it was %s outside the sandbox meanwhile", conflict);
	if (!change->protected || options->protected)
		return NULL;
	return change->masked ? "protected: it is a masked file" : "protected: the host would execute or trust it";
}

/* Whether the user has typed the path of this change, or that of a directory above it which the sandbox deleted. */
static bool is_named(const struct tree *tree, const struct change *change, struct strings paths)
{
	while (!strings_contain(paths, path_join(tree->path, change->path))) {
		change = &tree->changes.items[change->parent];
		if (stamp_is_dir(&change->kept))
			return false;
	}
	return true;
}

/* Leaves out what is not to be applied, and then each change that depends on one that is left out. */
static void leave_out(const struct review *review, struct tree *tree, const struct apply_options *options,
		      struct strings *spared)
{
	struct change *changes = tree->changes.items;

	list_each (change, tree->changes) {
		const struct change *parent = &changes[change->parent];

		if (!change->chosen)
			continue;
		if (change->spared && !is_named(tree, change, options->paths)) {
			change->chosen = false;
			if (!parent->spared)
				list_push(spared, review_path(review, tree, change));
		}
		if ((options->partly && apply_objection(change, options)) ||
		    (!stamp_is_dir(&parent->real) && !parent->chosen))
			change->chosen = false;
	}

	/* A directory cannot be deleted while a real file stays in it. */
	for (size_t i = tree->changes.count; i-- > 1;)
		if (changes[i].real.mode && !changes[i].chosen && !stamp_is_dir(&changes[changes[i].parent].kept))
			changes[changes[i].parent].chosen = false;
}

/* A chosen change needs the new directories that it lies in. */
static void choose_parents(struct review *review)
{
	review_each (tree, change, review)
		for (struct change *above = &tree->changes.items[change->parent];
		     !above->chosen && !stamp_is_dir(&above->real); above = &tree->changes.items[above->parent])
			above->chosen = true;
}

static int by_time(const void *a, const void *b)
{
	const int64_t first = (*(const struct change *const *)a)->kept.modified;
	const int64_t second = (*(const struct change *const *)b)->kept.modified;

	return (first > second) - (first < second);
}

/*
 * For make and its like, an applied file must be newer than all that the user has built meanwhile, and what
 * the sandbox built must stay newer than its sources. So the files get the time of the apply, in their old
 * order.
 */
static void plan_times(struct work *work)
{
	struct LIST(const struct change *) files = { 0 };

	list_each (change, work->tree->changes)
		if (work->drafts[index_of(work, change)])
			list_push(&files, change);
	if (files.count)
		qsort(files.items, files.count, sizeof(const struct change *), by_time);

	int64_t time = clock_now() - (int64_t)files.count * TIME_STEP;
	list_each (file, files) {
		if (file > files.items && by_time(file - 1, file) != 0)
			time += TIME_STEP;
		work->times[index_of(work, *file)] = time;
	}
}

static int plan(struct work *work)
{
	const struct tree *tree = work->tree;
	struct strings topmost = { 0 };

	work->drafts = arena_alloc(tree->changes.count * sizeof(*work->drafts));
	work->times = arena_alloc(tree->changes.count * sizeof(*work->times));
	list_each (change, tree->changes) {
		const char **draft = &work->drafts[index_of(work, change)];

		if (!change->chosen || !change->kept.mode ||
		    (stamp_is_dir(&change->kept) && stamp_is_dir(&change->real)))
			continue;
		if (has_real_parent(work, change)) {
			*draft = draft_path(change->path);
			list_push(&topmost, *draft);
		} else {
			*draft = path_join(work->drafts[change->parent], path_name(change->path));
		}
	}
	plan_times(work);
	return drafts_record(tree, topmost);
}

/* Checks that the real file is still as it was read, and that we may replace it. */
static int check(const struct work *work, const struct change *change)
{
	struct stamp now;

	if (!has_real_parent(work, change))
		return 0;

	cleanup_fd int parent = untrusted_open_parent(work->tree->real, change->path);
	if (parent < 0 || faccessat(parent, ".", W_OK | X_OK, AT_EACCESS) < 0 ||
	    stamp_take(parent, path_name(change->path), &now) < 0)
		return fail_errno("cannot write there");
	return stamps_agree(&change->real, &now) ? 0 : fail("the file changed during the apply; try again");
}

/* Held changes may be applied while a sandbox is still writing them. */
static int check_kept(const struct work *work, const struct change *change)
{
	struct stamp now;

	if (!change->kept.mode)
		return 0;

	cleanup_fd int parent = untrusted_open_parent(work->tree->upper, change->path);
	if (stamp_take(parent, path_name(change->path), &now) < 0 || !stamps_agree(&change->kept, &now))
		return fail("a sandbox changed the file during the apply; look at it, and try again");
	return 0;
}

static int build_file(const struct work *work, const struct change *change, int parent, const char *name)
{
	const struct timespec time = clock_timespec(work->times[index_of(work, change)]);

	cleanup_fd int from = untrusted_open_file(work->tree->upper, change->path);
	if (from < 0)
		return -1;

	cleanup_fd int to = openat(parent, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (to < 0 || copy_content(from, to) < 0 || fchmod(to, stamp_permissions(&change->kept)) < 0)
		return -1;
	return futimens(to, (struct timespec[]){ time, time });
}

static int build_node(const struct work *work, const struct change *change, int parent, const char *name)
{
	struct bytes target;

	switch (change->kept.mode & S_IFMT) {
	case S_IFREG:
		return build_file(work, change, parent, name);
	case S_IFDIR:
		return mkdirat(parent, name, 0700);
	case S_IFIFO:
		return mkfifoat(parent, name, stamp_permissions(&change->kept));
	default:
		if (untrusted_read_link(work->tree->upper, change->path, &target) < 0)
			return -1;
		return symlinkat(target.data, parent, name);
	}
}

/* When root applies, a replaced file keeps its owner and a new one gets the tree's. */
static int give_to_owner(const struct work *work, const struct change *change, int parent, const char *name)
{
	const struct stamp *model = change->real.mode ? &change->real : &work->tree->changes.items->real;

	return geteuid() == 0 ? fchownat(parent, name, model->uid, model->gid, AT_SYMLINK_NOFOLLOW) : 0;
}

static int build(const struct work *work, const struct change *change)
{
	const char *draft = work->drafts[index_of(work, change)];
	if (!draft)
		return 0;

	cleanup_fd int parent = untrusted_open_parent(work->tree->real, draft);
	if (parent < 0 || build_node(work, change, parent, path_name(draft)) < 0 ||
	    give_to_owner(work, change, parent, path_name(draft)) < 0)
		return fail_errno("copy the file into the project");
	return 0;
}

/* The setgid bit stays as the host has it. */
static int set_directory_mode(const struct work *work, const struct change *change, const char *path)
{
	struct stat status;

	cleanup_fd int directory = untrusted_open(work->tree->real, path, O_RDONLY | O_DIRECTORY);
	if (directory < 0 || fstat(directory, &status) < 0 ||
	    fchmod(directory, stamp_permissions(&change->kept) | (status.st_mode & S_ISGID)) < 0)
		return fail_errno("set the directory's mode");
	return 0;
}

static int finish_draft(const struct work *work, const struct change *change)
{
	const char *draft = work->drafts[index_of(work, change)];

	return draft && stamp_is_dir(&change->kept) ? set_directory_mode(work, change, draft) : 0;
}

static int sync_draft(const struct work *work, const struct change *change)
{
	const char *draft = work->drafts[index_of(work, change)];

	if (!draft || !(S_ISREG(change->kept.mode) || stamp_is_dir(&change->kept)))
		return 0;
	return untrusted_sync(work->tree->real, draft);
}

/* Without `replace`, a file that has only just appeared at `name` is not overwritten. */
static int rename_draft(int parent, const char *draft, const char *name, bool replace)
{
	if (renameat2(parent, draft, parent, name, replace ? 0 : RENAME_NOREPLACE) == 0)
		return 0;

	/* EINVAL means that the file system lacks RENAME_NOREPLACE. */
	return errno == EINVAL ? renameat(parent, draft, parent, name) : -1;
}

static int replace(const struct work *work, const struct change *change)
{
	const char *draft = work->drafts[index_of(work, change)], *name = path_name(change->path);
	const bool is_dir = stamp_is_dir(&change->real);
	const bool must_go = change->real.mode && (!draft || is_dir || stamp_is_dir(&change->kept));

	cleanup_fd int parent = untrusted_open_parent(work->tree->real, change->path);
	if (parent < 0 || (must_go && unlinkat(parent, name, is_dir ? AT_REMOVEDIR : 0) < 0))
		return fail_errno("remove the old file");
	if (draft && rename_draft(parent, path_name(draft), name, change->real.mode && !must_go) < 0)
		return fail_errno("rename the new file into place");
	return 0;
}

/* This runs before anything is deleted, so that a moved file always exists under its old or its new name. */
static int put_in(const struct work *work, const struct change *change)
{
	if (!change->kept.mode || stamp_is_dir(&change->real) || !has_real_parent(work, change))
		return 0;
	return replace(work, change);
}

static int take_out(const struct work *work, const struct change *change)
{
	if (stamp_is_dir(&change->real) && stamp_is_dir(&change->kept))
		return set_directory_mode(work, change, change->path);
	return !change->kept.mode || stamp_is_dir(&change->real) ? replace(work, change) : 0;
}

/* Flushes the real directory that the change has altered. */
static int sync_place(const struct work *work, const struct change *change)
{
	const struct change *parent = &work->tree->changes.items[change->parent];

	if (stamp_is_dir(&change->real) && stamp_is_dir(&change->kept))
		return untrusted_sync(work->tree->real, change->path);
	if (!has_real_parent(work, change) || (parent->chosen && !stamp_is_dir(&parent->kept)))
		return 0;
	return untrusted_sync(work->tree->real, parent->path);
}

static const struct pass {
	step_function *step;
	bool children_first;
	bool syncs;
	bool alters; /* by the end of this pass, real files may have changed */
} passes[] = {
	{ .step = check },
	{ .step = build },
	{ .step = finish_draft, .children_first = true },
	{ .step = sync_draft, .syncs = true },
	{ .step = check_kept },
	{ .step = check },
	{ .step = put_in, .alters = true },
	{ .step = take_out, .alters = true, .children_first = true },
	{ .step = sync_place, .alters = true, .syncs = true },
};

static int make_pass(const struct work *work, const struct pass *pass)
{
	const struct tree *tree = work->tree;
	struct progress *progress = work->progress;

	if (pass->syncs && progress->total > SINGLE_SYNCS_MAX && tree->changes.count)
		return syncfs(tree->real) < 0 ? fail_errno("write %s to the disk", tree->path) : 0;

	for (size_t i = 0; i < tree->changes.count; i++) {
		const struct change *change =
			&tree->changes.items[pass->children_first ? tree->changes.count - 1 - i : i];
		if (!change->chosen)
			continue;

		void *mark = arena_mark();
		if (pass->step(work, change) < 0)
			return fail_within("%s", path_join(tree->path, change->path));
		arena_release(mark);

		/* Building is the slow part of a change, unless that is a deletion. */
		if (progress->show && pass->step == (change->kept.mode ? build : take_out))
			progress->show(++progress->done, progress->total);
	}
	return 0;
}

static int give_up(const struct review *review, const struct pass *pass)
{
	const char *cause = arena_strdup(fail_message());

	list_each (tree, review->trees)
		if (tree->upper >= 0 && drafts_remove(tree) < 0)
			warning("%s", fail_message());
	return fail("%s; %s", cause, pass->alters ? "apply again for the rest" : "nothing was changed");
}

static int apply_chosen(struct review *review, const struct apply_options *options)
{
	struct progress progress = { .show = options->progress };
	struct LIST(struct work) works = { 0 };

	review_each (tree, change, review)
		progress.total++;

	list_each (tree, review->trees) {
		list_push(&works, (struct work){ .tree = tree, .progress = &progress });
		if (plan(&works.items[works.count - 1]) < 0)
			return -1;
	}
	array_each (pass, passes)
		list_each (work, works)
			if (make_pass(work, pass) < 0)
				return give_up(review, pass);
	return 0;
}

enum apply_result review_apply(struct review *review, struct sandbox *sandbox, const struct apply_options *options,
			       struct apply_outcome *outcome)
{
	*review = (struct review){ .sandbox = sandbox };
	*outcome = (struct apply_outcome){ 0 };

	/*
	 * Two applies to one project must not both find it unchanged, so they take turns. The lock is on the directory
	 * of all sandboxes, because a sandbox could hold a lock on the project itself.
	 */
	cleanup_fd int lock = lock_directory(path_parent(sandbox->path));
	if (lock < 0 || review_settle(review, sandbox) < 0 || review_choose(review, options->paths) < 0 ||
	    review_judge(review) < 0)
		return APPLY_FAILED;

	choose_parents(review);
	list_each (tree, review->trees)
		leave_out(review, tree, options, &outcome->spared);
	review_each (tree, change, review)
		if (apply_objection(change, options))
			return APPLY_REFUSED;

	list_each (tree, review->trees)
		if (commits_save(tree, &outcome->saved_commits) < 0)
			return APPLY_FAILED;

	const mode_t old_umask = umask(0);
	const int applied = apply_chosen(review, options);
	umask(old_umask);
	if (applied < 0 || review_conclude(sandbox, &outcome->left) < 0)
		return APPLY_FAILED;
	return APPLY_DONE;
}
