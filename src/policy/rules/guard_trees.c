/* The directories that are guarded, and every place where the container can see them. */
#include "git/dir.h"
#include "guard/plain.h"
#include "linux/mount/options.h"
#include "policy/rules/guard_plan.h"
#include "policy/rules/mounts.h"
#include "util/path.h"
#include "util/text.h"

/* Whoever wrote the pointer may not have been the user, so the other end must agree. */
static const char *objection_to(struct plan *plan, const char *git_dir)
{
	struct host_path common;

	if (!git_dir_points_back(git_dir, plan->policy->project_directory))
		return "does not point back at the project (see \"git worktree repair\")";
	if (path_below(plan->policy->project_directory, git_dir_common(git_dir)) && !git_dir_is_worktree(git_dir))
		return "holds the project";
	if (host_path_inspect(git_dir_common(git_dir), &common) < 0 || exposure_of(plan->sensitive, &common, true))
		return "holds more than a repository";
	return NULL;
}

/* For a worktree or a submodule. It is bound like the project, where the pointer leads inside. */
static void bind_git_directory(struct plan *plan, struct oci_mount mount)
{
	const char *project = plan->policy->project_directory, *pointer = path_join(project, ".git");
	const char *git_dir = git_dir_pointed_at(pointer), *written = git_dir_read_line(pointer, "gitdir: ");

	if (!git_dir || !written || path_below(git_dir, project))
		return;

	const char *objection = objection_to(plan, git_dir);
	if (objection) {
		warning("git will not work inside: %s names %s, which %s", pointer, git_dir, objection);
		return;
	}

	const char *inside = path_clean(git_path_from(plan->project_destination, written));
	mount.source = git_dir_common(git_dir);
	mount.destination = git_dir_is_worktree(git_dir) ? path_parent(path_parent(inside)) : inside;
	mount.options = strings_from(mount.options.items);
	list_push(&mount.options, "x-resolved");

	mounts_insert(&plan->config->mounts, mount);
	if (!strings_contain(plan->policy->projects, mount.source))
		list_push(&plan->config->sandbox.guards.trees, mount.source);
	changes_add(plan->changes, "project", plan->policy->layer, "its git directory %s is bound at %s", mount.source,
		    mount.destination);
}

void guard_move_working_tree(const struct plan *plan, struct oci_guards *guards)
{
	const struct git_setting moved = { "core", "worktree", .value = plan->project_destination };
	const char *project = plan->policy->project_directory;
	const char *git_dir = project ? git_dir_pointed_at(path_join(project, ".git")) : NULL;
	struct git_settings settings = { 0 };

	if (!git_dir || !strings_contain(guards->trees, git_dir) || streq(project, moved.value) ||
	    !git_dir_points_back(git_dir, project))
		return;
	list_push(&settings, moved);
	guard_add_to_copy(&guards->git_configs, path_join(git_dir, "config"), git_config_spell(settings));
}

static void add_view(struct oci_guards *guards, const char *place, const char *directory)
{
	list_each (view, guards->views) {
		const char *rest = path_below(place, view->key);

		if (rest && streq(path_join(view->value, rest), directory))
			return;
	}
	list_push(&guards->views, (struct json_pair){ place, directory });
}

/* The host's real path that a mount shows, or NULL. */
static const char *shown_by(const struct plan *plan, const struct oci_mount *mount)
{
	if (!mount->source || !(mount_is_bind(mount) || streq(mount->type, "scratch")))
		return NULL;
	if (mount_options_parse(mount).traits & MOUNT_RESOLVED)
		return mount->source;
	return path_real(git_path_from(plan->bundle ? plan->bundle : "/", mount->source));
}

/* Returns whether the mount shows any of the tree. */
static bool add_view_of(struct oci_guards *guards, const char *tree, const struct oci_mount *mount, const char *source)
{
	const char *destination = mount->destination, *rest = path_below(tree, source);

	if (rest)
		add_view(guards, path_join(destination, rest), tree);
	else if (path_below(source, tree) && plain_type(source) == S_IFDIR)
		add_view(guards, destination, source);
	else
		return false;
	return true;
}

/* A second bind of a tree, or of a directory above or in it, would be a way round the guards. */
static void find_views(const struct plan *plan, struct oci_guards *guards)
{
	struct strings writable = { 0 };

	list_each (mount, plan->config->mounts) {
		const char *source = shown_by(plan, mount);

		list_each (tree, guards->trees)
			if (source && add_view_of(guards, *tree, mount, source) && mount_is_bind(mount) &&
			    !mount_is_read_only(mount))
				list_push(&writable, *tree);
	}
	list_each (tree, guards->trees)
		if (!strings_contain(writable, *tree))
			list_push(&guards->frozen, *tree);
}

/* Nothing is protected or swept in review mode, which would leave a project that has no layer wide open. */
static int check_reviewed(const struct plan *plan, const struct oci_guards *guards)
{
	const char *reviewed = plan->policy->project_directory;

	list_each (project, guards->projects)
		if (!streq(*project, reviewed) && !strings_contain(guards->frozen, *project))
			return fail("project-mode=review covers %s, and not the project %s; bind that one read-only, "
				    "or name the one to review with the key project",
				    reviewed, *project);
	return 0;
}

int guard_trees(struct plan *plan, struct oci_guards *guards)
{
	guards->projects = plan->policy->projects;
	guards->trees = strings_from(guards->projects.items);
	if (plan->policy->project_directory)
		bind_git_directory(plan, *mounts_at(plan->config->mounts, plan->project_destination));
	find_views(plan, guards);

	guards->reviewed = plan->reviewed && guarded_any_writable(guards);
	return guards->reviewed ? check_reviewed(plan, guards) : 0;
}
