/* Which files read as empty, and how git inside is kept from noticing. */
#include <fcntl.h>
#include <unistd.h>

#include "git/dir.h"
#include "git/index.h"
#include "guard/baseline.h"
#include "guard/plain.h"
#include "policy/rules/guard_plan.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

struct candidate {
	const char *found, *path; /* they differ if a link was found */
	const char *working_tree; /* or NULL */
	const char *in_index;     /* as git_index_filter takes it */
	bool asked_for;
	bool settled;
};
struct candidates LIST(struct candidate);

static void consider(const struct guard_plan *plan, struct candidates *candidates, const char *found, bool asked_for)
{
	const char *path = plain_type(found) == S_IFLNK ? path_real(found) : found;
	if (!path || !guarded_tree_of(plan->guards, path_parent(path)))
		return;

	const bool directory = plain_type(path) == S_IFDIR;
	if (directory && !asked_for)
		return;

	const char *tree = guard_working_tree(path_parent(path));
	const char *in_index = tree ? arena_printf("%s%s", path_below(path, tree), directory ? "/" : "") : NULL;
	list_push(candidates, (struct candidate){ found, path, tree, in_index, asked_for, false });
}

static void mask(struct guard_plan *plan, const char *path)
{
	list_push(&plan->guards->masked, path);
	guard_pin_parents(plan, path);
}

/* Git would take an empty directory for so many deletions, and stage them. */
static void mask_each_file(struct guard_plan *plan, const char *path)
{
	struct strings names;

	if (plain_type(path) != S_IFDIR || dir_list(AT_FDCWD, path, &names) < 0) {
		mask(plan, path);
		return;
	}
	list_each (name, names)
		if (!guard_plan_is_full(plan))
			mask_each_file(plan, path_join(path, *name));
}

/* A sandbox can write the index, so being in it does not bring back a file that was once masked. */
static bool stays_visible(const struct guard_plan *plan, const struct candidate *tracked)
{
	const char *mark = baseline_mask_mark(plan->guards->store, tracked->path);

	if (tracked->asked_for) {
		warning("%s is masked, but git tracks it: its history can be read inside, and it cannot be staged",
			tracked->path);
		return false;
	}
	if (!file_exists(mark))
		return true;

	warning("%s stays masked, since it may be a sandbox that added it to git; if it was you, remove %s",
		tracked->path, mark);
	return false;
}

static void exclude(struct guard_plan *plan, const char *git_dir, struct strings patterns)
{
	const char *common = git_dir_common(git_dir), *file = path_join(common, "info/exclude");
	const mode_t type = plain_type(file);
	struct oci_guards *guards = plan->guards;

	if (!patterns.count || !guarded_tree_of(guards, file) || type == S_IFDIR ||
	    path_innermost(plan->survey.denied, file))
		return;

	if (!json_map_get(guards->git_excludes, file))
		list_push(&guards->git_excludes, (struct json_pair){ file, "" });
	guard_add_to_copy(&guards->git_excludes, file, arena_printf("%s\n", strings_join(patterns, "\n")));

	/* There is no file to cover, and we create none. */
	if (!type)
		guard_add_to_copy(
			&guards->git_configs, path_join(common, "config"),
			arena_printf("[core]\n\texcludesFile = " GUARD_COPIES "/%s\n", baseline_copy_name(file)));
}

static bool is_of(const struct candidate *candidate, const char *working_tree)
{
	return working_tree ? streq(candidate->working_tree, working_tree) : !candidate->working_tree;
}

/* Settles all the candidates of one working tree, so that its index is read once. */
static void settle(struct guard_plan *plan, struct candidates candidates, const char *working_tree)
{
	const char *git_dir = working_tree ? git_dir_of(working_tree) : NULL;
	struct strings paths = { 0 }, patterns = { 0 };

	list_each (candidate, candidates)
		if (git_dir && is_of(candidate, working_tree))
			list_push(&paths, candidate->in_index);
	strings_sort_unique(&paths);

	const struct strings tracked = git_dir ? git_index_filter(git_dir, paths) : paths;
	list_each (candidate, candidates) {
		if (!is_of(candidate, working_tree))
			continue;

		const bool is_tracked = git_dir && strings_sorted_contain(tracked, candidate->in_index);
		candidate->settled = true;
		if (is_tracked && stays_visible(plan, candidate))
			continue;

		(void)guard_way_to(plan, candidate->found);
		(is_tracked ? mask_each_file : mask)(plan, candidate->path);
		if (git_dir && glob_quote(candidate->in_index))
			list_push(&patterns, glob_quote(candidate->in_index));
	}
	if (git_dir)
		exclude(plan, git_dir, patterns);
}

/* A sandbox may have closed it, to open it again once its secrets have escaped the search. */
static void mask_unsearched(struct guard_plan *plan, struct strings directories, const char *why)
{
	list_each (directory, directories)
		mask(plan, *directory);
	if (directories.count)
		warning("%s%s will look empty: it %s, so it cannot be searched for secrets", directories.items[0],
			directories.count > 1 ? arena_printf(", like %zu more,", directories.count - 1) : "", why);
}

void guard_masks(struct guard_plan *plan)
{
	struct candidates candidates = { 0 };

	list_each (path, plan->survey.secrets)
		consider(plan, &candidates, *path, false);
	list_each (path, plan->survey.masked)
		consider(plan, &candidates, *path, true);
	list_each (candidate, candidates)
		if (!candidate->settled && !guard_plan_is_full(plan))
			settle(plan, candidates, candidate->working_tree);

	mask_unsearched(plan, plan->survey.denied, "is closed to us");
	mask_unsearched(plan, plan->survey.too_deep, "lies too deep");
}
