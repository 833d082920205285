/* A new worktree has its own copy of each guarded file, which is as trusted as the first if it is the same. */
#include <fcntl.h>

#include "git/dir.h"
#include "guard/plain.h"
#include "guard/sweep_steps.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/text.h"

enum {
	COMPARED_SIZE_MAX = 1 << 20
};

/* The guarded working tree of the repository that `directory` is a further worktree of, or NULL. */
static const char *main_tree_of(const struct oci_guards *guards, const char *directory)
{
	const char *project = guarded_project_of(guards, directory);
	const char *git_dir = git_dir_pointed_at(path_join(directory, ".git"));

	if (!project || !git_dir || !git_dir_is_worktree(git_dir) || streq(directory, project))
		return NULL;

	const char *beside = path_parent(git_dir_common(git_dir));
	return path_below(beside, project) && !strstr(beside, "/.git/") ? beside : project;
}

/* The original, which the sandbox could not change, bounds the depth. */
static bool has_nothing_more(const char *copy, const char *original)
{
	struct bytes first, second;
	struct strings names;

	if (plain_type(original) != S_IFDIR)
		return plain_is_lone_file(copy) && plain_read(original, COMPARED_SIZE_MAX, &first) == 0 &&
		       plain_read(copy, first.size, &second) == 0 && first.size == second.size &&
		       !memcmp(first.data, second.data, first.size);

	cleanup_fd int directory = plain_open(copy, O_PATH | O_DIRECTORY);
	if (directory < 0 || dir_list(directory, ".", &names) < 0)
		return false;
	list_each (name, names)
		if (!has_nothing_more(path_join(copy, *name), path_join(original, *name)))
			return false;
	return true;
}

bool sweep_is_checked_out(const struct sweep *sweep, const char *path)
{
	const struct oci_guards *guards = &sweep->baseline->guards;

	for (const char *above = path_parent(path); guarded_project_of(guards, above); above = path_parent(above)) {
		const char *main_tree = main_tree_of(guards, above);
		const char *original = main_tree ? path_join(main_tree, path_below(path, above)) : NULL;

		if (original)
			return baseline_covers(sweep->baseline, original) && has_nothing_more(path, original);
	}
	return false;
}

static void sweep_counterparts(struct sweep *sweep, const char *worktree, const char *main_tree, struct strings paths)
{
	list_each (path, paths) {
		const char *relative = path_below(*path, main_tree);

		if (!text_empty(relative) && !streq(path_name(*path), ".git") && !strstr(*path, "/.git/"))
			sweep_way_to(sweep, path_join(worktree, relative));
	}
}

/* A relative core.hooksPath, for one, names another directory in each worktree. */
void sweep_worktrees(struct sweep *sweep, const struct survey *survey)
{
	const struct oci_guards *guards = &sweep->baseline->guards;

	list_each (pointer, survey->git_pointers) {
		const char *worktree = path_parent(*pointer), *main_tree = main_tree_of(guards, worktree);

		if (!main_tree || baseline_covers(sweep->baseline, *pointer) || survey_is_unprotected(survey, *pointer))
			continue;
		sweep_counterparts(sweep, worktree, main_tree, guards->read_only);
		sweep_counterparts(sweep, worktree, main_tree, guards->absent);
	}
}
