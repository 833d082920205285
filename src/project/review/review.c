#include "project/review/review.h"

#include <stdlib.h>

#include "project/review/drafts.h"
#include "project/review/layer.h"
#include "project/review/protection.h"
#include "project/review/tidy.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/lock.h"
#include "util/look.h"
#include "util/path.h"
#include "util/text.h"
#include "util/untrusted.h"

enum {
	FILE_SIZE_MAX = 256 << 20
};

static int read_tree(struct tree *tree, const struct sandbox *sandbox)
{
	if (tree_read_changes(tree, sandbox) < 0)
		return -1;
	return sandbox->held ? protection_mark(tree, sandbox, false) : 0;
}

/* Held changes are only read while any of the project's sandboxes is running. */
static int settle_tree(struct tree *tree, const struct sandbox *sandbox)
{
	if (drafts_remove(tree) < 0)
		return -1;

	const bool idle = layer_lock_if_idle(tree->overlay);
	int result = read_tree(tree, sandbox);
	if (result == 0 && (idle || !sandbox->held))
		result = tidy_upper(tree);
	lock_release(tree->overlay);
	return result;
}

static int read_trees(struct review *review, struct sandbox *sandbox, bool settle)
{
	*review = (struct review){ .sandbox = sandbox };

	list_each (path, sandbox->record.kept.trees) {
		list_push(&review->trees, (struct tree){ 0 });
		struct tree *tree = &review->trees.items[review->trees.count - 1];

		if (tree_open(tree, sandbox, *path) < 0)
			return -1;
		if (tree->upper < 0)
			continue;
		if ((settle ? settle_tree(tree, sandbox) : read_tree(tree, sandbox)) < 0)
			return fail_within("sandbox %s", sandbox->name);
		list_each (change, tree->changes)
			change->chosen = change->differs;
	}
	return 0;
}

int review_read(struct review *review, struct sandbox *sandbox)
{
	return read_trees(review, sandbox, false);
}

int review_settle(struct review *review, struct sandbox *sandbox)
{
	if (read_trees(review, sandbox, true) < 0)
		return -1;
	if (!sandbox->record.since.set)
		return 0;

	sandbox->record.since = (opt_i64){ 0 };
	return sandbox_save(sandbox);
}

int review_judge(struct review *review)
{
	list_each (tree, review->trees)
		if (protection_mark(tree, review->sandbox, true) < 0)
			return fail_within("sandbox %s", review->sandbox->name);
	return 0;
}

void review_close(struct review *review)
{
	list_each (tree, review->trees)
		tree_close(tree);
}

/* Chooses the changes at or below `path`, and returns whether there are any. */
static bool choose_below(struct tree *tree, const char *path)
{
	const bool whole_tree = path_below(tree->path, path);
	const char *inside = path_below(path, tree->path);
	bool found = false;

	list_each (change, tree->changes) {
		if (change->differs && (whole_tree || (inside && path_below(change->path, inside)))) {
			change->chosen = true;
			found = true;
		}
	}
	return found;
}

int review_choose(struct review *review, struct strings paths)
{
	review_each (tree, change, review)
		change->chosen = !paths.count;

	list_each (path, paths) {
		bool found = false;

		list_each (tree, review->trees)
			found |= choose_below(tree, *path);
		if (!found)
			return fail("sandbox %s has changed nothing at %s", review->sandbox->name, *path);
	}
	return 0;
}

static bool is_project(const struct review *review, const struct tree *tree)
{
	return streq(tree->path, review->sandbox->record.kept.project);
}

const char *review_path(const struct review *review, const struct tree *tree, const struct change *change)
{
	return is_project(review, tree) ? change->path : path_join(tree->path, change->path);
}

/* Compares paths in the order of a tree's changes, in which a directory is followed at once by what it holds. */
static int by_path(const void *path, const void *change)
{
	const unsigned char *first = path, *second = (const unsigned char *)((const struct change *)change)->path;

	for (; *first && *first == *second; first++)
		second++;
	return (*first == '/' ? 1 : 2 * *first) - (*second == '/' ? 1 : 2 * *second);
}

int review_read_file(const struct review *review, const char *host_path, struct bytes *content)
{
	list_each (tree, review->trees) {
		const char *path = tree->changes.count ? path_below(host_path, tree->path) : NULL;
		const struct change *change =
			path ? bsearch(path, tree->changes.items + 1, tree->changes.count - 1, sizeof(*change), by_path)
			     : NULL;

		if (change && change->differs)
			return S_ISREG(change->kept.mode) ? untrusted_read(tree->upper, path, FILE_SIZE_MAX, content)
							  : 0;
	}
	return untrusted_read(AT_FDCWD, host_path, FILE_SIZE_MAX, content);
}

bool review_is_listed(const struct tree *tree, const struct change *change)
{
	const struct change *first = tree->changes.items, *end = first + tree->changes.count;

	if (change->real.mode && change->kept.mode)
		return true;
	for (const struct change *next = change + 1; next < end && first + next->parent >= change; next++)
		if (next->chosen)
			return false;
	return true;
}

struct tally review_tally(const struct review *review)
{
	struct tally tally = { 0 };

	review_each (tree, change, review) {
		tally.conflicts += change_conflict(change) != NULL;
		if (!review_is_listed(tree, change))
			continue;

		tally.total++;
		tally.protected += change->protected;
		if (change->git_data)
			tally.git++;
		else if (!change->real.mode)
			tally.added++;
		else if (!change->kept.mode)
			tally.deleted++;
		else
			tally.modified++;
	}
	return tally;
}

const char *tally_words(struct tally tally)
{
	const struct {
		size_t count;
		const char *what;
	} kinds[] = {
		{ tally.added, "added" },
		{ tally.modified, "modified" },
		{ tally.deleted, "deleted" },
		{ tally.git, "of git's own" },
	};
	struct strings words = { 0 };

	array_each (kind, kinds)
		if (kind->count)
			list_push(&words, arena_printf("%zu %s", kind->count, kind->what));
	if (!tally.total)
		return "no changes";
	return arena_printf("%zu change%s (%s)", tally.total, tally.total == 1 ? "" : "s", strings_join(words, ", "));
}

bool review_may_have_changes(const struct sandbox *sandbox)
{
	list_each (tree, sandbox->record.kept.trees)
		if (layer_has_files(sandbox_layer_path(sandbox->path, *tree), LAYER_UPPER))
			return true;
	return false;
}

int review_conclude(struct sandbox *sandbox, struct tally *left)
{
	struct review review;

	int result = review_settle(&review, sandbox);
	*left = review_tally(&review);
	review_close(&review);
	if (result < 0)
		return -1;
	return sandbox->record.kept.automatic && !left->total ? sandbox_remove(sandbox) : 0;
}

static bool is_topmost(const struct tree *tree, const struct change *change)
{
	while (change != tree->changes.items) {
		change = &tree->changes.items[change->parent];
		if (change->chosen)
			return false;
	}
	return true;
}

int review_discard(struct review *review)
{
	review_each (tree, change, review)
		if (is_topmost(tree, change) && !change->in_upper)
			return fail("the sandbox removed the whole directory that holds %s; name that directory",
				    review_path(review, tree, change));

	review_each (tree, change, review) {
		if (!is_topmost(tree, change))
			continue;

		cleanup_fd int parent = untrusted_open_parent(tree->upper, change->path);
		if (parent < 0)
			return fail_errno("discard %s", change->path);
		if (sandbox_throw_away(review->sandbox, parent, path_name(change->path)) < 0)
			return -1;
	}
	return 0;
}

/* Running sandboxes keep using a layer of held changes, so that stays in its place and is only emptied. */
static int throw_layer_away(const struct sandbox *sandbox, const char *layer)
{
	if (!sandbox->held)
		return sandbox_throw_away(sandbox, AT_FDCWD, layer);

	const char *const directories[] = { path_join(layer, LAYER_UPPER), path_join(layer, LAYER_SUPERSEDED) };
	array_each (directory, directories) {
		struct strings names;

		if (look_list(AT_FDCWD, *directory, &names) < 0)
			return -1;
		list_each (name, names)
			if (sandbox_throw_away(sandbox, AT_FDCWD, path_join(*directory, *name)) < 0)
				return -1;
	}
	return 0;
}

int review_discard_all(struct sandbox *sandbox)
{
	list_each (path, sandbox->record.kept.trees) {
		struct tree tree;
		int result = 0;

		if (tree_open(&tree, sandbox, *path) == 0 && tree.upper >= 0)
			result = drafts_remove(&tree);
		tree_close(&tree);
		if (result < 0 || throw_layer_away(sandbox, sandbox_layer_path(sandbox->path, *path)) < 0)
			return -1;
	}
	return 0;
}
