#include "guard/sweep.h"

#include "guard/aside.h"
#include "guard/plain.h"
#include "guard/sweep_steps.h"
#include "util/arena.h"
#include "util/doubt.h"
#include "util/path.h"
#include "util/text.h"

void sweep_note_failure(struct sweep *sweep)
{
	if (!sweep->failure)
		sweep->failure = arena_strdup(fail_message());
}

/* The directory, below the sweep's, for what is taken from a tree. */
static const char *shelf_for(const struct oci_guards *guards, const char *tree)
{
	for (size_t i = 0; i < guards->projects.count; i++)
		if (streq(guards->projects.items[i], tree))
			return i ? arena_printf("project-%zu", i + 1) : "project";
	return "git";
}

int sweep_set_aside(struct sweep *sweep, const char *from, const char *path, const char *reason)
{
	const struct oci_guards *guards = &sweep->baseline->guards;
	const char *tree = guarded_tree_of(guards, path);
	const char *shelf = streq(from, path) ? shelf_for(guards, tree) : "copies";

	const char *kept = aside_move(from, sweep->directory, path_join(shelf, path_below(path, tree)));
	if (!kept) {
		sweep_note_failure(sweep);
		return -1;
	}
	list_push(&sweep->actions, (struct sweep_action){ path, kept, reason });
	return 0;
}

void sweep_if_new(struct sweep *sweep, const char *path)
{
	const struct baseline *baseline = sweep->baseline;

	if (!plain_type(path) || baseline_covers(baseline, path) || sweep_is_checked_out(sweep, path))
		return;

	/* A guard is a mount, and ends when the host puts another file in its place. */
	bool replaced = strings_sorted_contain(baseline->guards.read_only, path);
	(void)sweep_set_aside(sweep, path, path,
			      replaced ? "it was replaced on the host, after which the sandbox could write it"
				       : "it is new, and the host would execute or trust it");
}

void sweep_way_to(struct sweep *sweep, const char *path)
{
	const char *tree = guarded_tree_of(&sweep->baseline->guards, path);

	for (const char *above = path; !streq(above, tree); above = path_parent(above))
		if (above == path || plain_type(above) == S_IFLNK)
			sweep_if_new(sweep, above);
}

static void sweep_surveyed(struct sweep *sweep, const struct survey *survey)
{
	list_each (path, survey->protected)
		sweep_if_new(sweep, *path);
	list_each (path, sweep->baseline->guards.absent)
		sweep_way_to(sweep, *path);
	list_each (path, sweep->baseline->guards.read_only)
		if (!strings_sorted_contain(survey->git_dirs, path_parent(*path)) &&
		    !baseline_covers(sweep->baseline, *path))
			sweep_way_to(sweep, *path);
	list_each (path, survey->too_deep)
		if (plain_type(*path) && !baseline_covers(sweep->baseline, *path))
			(void)sweep_set_aside(sweep, *path, *path, "it lies too deep to be searched");
	sweep_worktrees(sweep, survey);
	sweep_git(sweep, survey);
}

int sweep_project(struct sweep *sweep)
{
	const struct oci_guards *guards = &sweep->baseline->guards;
	struct survey survey;

	if (survey_take(&survey, guards, SURVEY_AFTER) < 0)
		sweep_note_failure(sweep);
	else
		sweep_surveyed(sweep, &survey);
	survey_relock(&survey);
	if (doubt_check() < 0)
		sweep_note_failure(sweep);
	return sweep->failure ? fail("%s", sweep->failure) : 0;
}
