#include "project/review/review.h"

#include "project/review/drafts.h"
#include "project/review/protection.h"
#include "project/review/snapshot.h"
#include "project/review/tidy.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/text.h"
#include "util/untrusted.h"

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
		if ((settle && drafts_remove(tree) < 0) || tree_read_changes(tree, sandbox) < 0 ||
		    (settle && tidy_upper(tree) < 0) || protection_mark(tree, &sandbox->record.kept) < 0)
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
	if (sandbox_save(sandbox) < 0)
		return -1;
	return snapshot_remove(sandbox);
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

bool review_is_git_data(const struct review *review, const struct tree *tree, const struct change *change)
{
	for (; change != tree->changes.items; change = &tree->changes.items[change->parent])
		if (streq(path_name(change->path), ".git"))
			return true;
	return !is_project(review, tree);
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
		if (review_is_git_data(review, tree, change))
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

int review_discard_all(struct sandbox *sandbox)
{
	list_each (path, sandbox->record.kept.trees) {
		struct tree tree;
		int result = 0;

		if (tree_open(&tree, sandbox, *path) == 0 && tree.upper >= 0)
			result = drafts_remove(&tree);
		tree_close(&tree);
		if (result < 0 ||
		    sandbox_throw_away(sandbox, sandbox->dir, path_name(sandbox_layer_path(".", *path))) < 0)
			return -1;
	}
	return 0;
}
