/* The directories that are guarded, and every place where the container can see them. */
#include <fcntl.h>
#include <unistd.h>

#include "git/dir.h"
#include "linux/id_map.h"
#include "linux/mount/options.h"
#include "policy/rules/guards.h"
#include "policy/rules/mounts.h"
#include "util/look.h"
#include "util/path.h"
#include "util/text.h"

enum {
	UNMAPPED_ID = 65534
};

/* Only root can work as the tree's owner, and under a rootless engine only if that owner is mapped. */
static int add_tree(struct oci_guards *guards, const char *path)
{
	struct oci_guarded_tree tree = { path, .uid = geteuid(), .gid = getegid() };
	struct stat top;

	if (stat(path, &top) < 0)
		return fail_errno("inspect %s", path);
	if (tree.uid == 0 && (top.st_uid != UNMAPPED_ID || !id_map_in_user_namespace())) {
		tree.uid = top.st_uid;
		if (top.st_gid != UNMAPPED_ID || !id_map_in_user_namespace())
			tree.gid = top.st_gid;
	}
	list_push(&guards->trees, tree);
	return 0;
}

/* A sandbox may have written the ".git" file, so the git directory must name the project too. */
static const char *objection_to(struct plan *plan, const char *git_dir, const char *common_dir)
{
	struct host_path common;

	if (!git_dir_points_back(git_dir, plan->policy->project_directory))
		return "does not point back at the project (run \"git worktree repair\", or after "
		       "--separate-git-dir, set core.worktree to the project's path)";
	if (path_below(plan->policy->project_directory, common_dir) && streq(common_dir, git_dir))
		return "holds the project";
	if (host_path_inspect(common_dir, &common) < 0 || exposure_of(plan->sensitive, &common, true))
		return "holds more than a repository";
	return NULL;
}

/* The git directory of a worktree or a submodule is bound like the project, where the pointer leads inside. */
static int bind_git_directory(struct plan *plan, struct oci_mount mount)
{
	const char *project = plan->policy->project_directory, *pointer = path_join(project, ".git");
	const char *git_dir = git_dir_pointed_at(pointer), *written = git_dir_read_line(pointer, "gitdir: ");

	if (!git_dir || !written || path_below(git_dir, project))
		return 0;

	/* The layout is read once, so that the directory that is checked is the one that is bound. */
	mount.source = git_dir_common(git_dir);

	const bool is_worktree = !streq(mount.source, git_dir);
	const char *objection = objection_to(plan, git_dir, mount.source);
	if (objection) {
		warning("git will not work inside: %s names %s, which %s", pointer, git_dir, objection);
		return 0;
	}

	const char *inside = path_clean(git_path_from(plan->project_destination, written));
	mount.destination = is_worktree ? path_parent(path_parent(inside)) : inside;
	mount.options = strings_from(mount.options.items);
	list_push(&mount.options, "x-resolved");
	mounts_insert(&plan->config->mounts, mount);
	changes_add(plan->changes, "project", plan->policy->layer, "its git directory %s is bound at %s", mount.source,
		    mount.destination);

	/* A submodule's configuration names its working tree by the host's path, which differs under an engine. */
	if (!is_worktree && !streq(project, plan->project_destination)) {
		const char *named = git_config_value(git_dir_settings(git_dir), "core", NULL, "worktree");
		if (!named)
			return fail("cannot read core.worktree from %s/config", git_dir);

		const char *expected = path_clean(git_path_from(inside, named));
		if (!streq(expected, plan->project_destination))
			mounts_insert(&plan->config->mounts,
				      (struct oci_mount){ expected, "symlink", .source = plan->project_destination });
	}
	if (oci_guarded_tree_of(&plan->config->sandbox.guards, mount.source))
		return 0;
	return add_tree(&plan->config->sandbox.guards, mount.source);
}

int guard_find_trees(struct plan *plan)
{
	struct oci_guards *guards = &plan->config->sandbox.guards;

	list_each (project, plan->policy->projects)
		if (add_tree(guards, *project) < 0)
			return -1;
	if (!plan->policy->project_directory)
		return 0;
	return bind_git_directory(plan, *mounts_at(plan->config->mounts, plan->project_destination));
}

/* Sets *shown to the host's real directory that a mount shows, or to NULL. */
static int directory_shown_by(const struct plan *plan, const struct oci_mount *mount, const char **shown)
{
	struct stat status;

	*shown = NULL;
	if (!mount->source || !(mount_is_bind(mount) || streq(mount->type, "scratch")))
		return 0;

	const char *source = mount->source;
	if (!(mount_options_parse(mount).traits & MOUNT_RESOLVED) &&
	    look_real(git_path_from(plan->bundle ? plan->bundle : "/", mount->source), &source) < 0)
		return -1;

	bool is_related = false;
	list_each (tree, plan->config->sandbox.guards.trees)
		is_related |= source && (path_below(source, tree->path) || path_below(tree->path, source));

	const int found = is_related ? look_status(AT_FDCWD, source, &status, 0) : 0;
	if (found > 0 && S_ISDIR(status.st_mode))
		*shown = source;
	return found < 0 ? -1 : 0;
}

/* A bind of a directory above a tree would show the tree's real files, so the tree is mounted there again. */
static void cover_trees_below(struct plan *plan, struct oci_mount above, const char *source)
{
	struct oci_mounts *mounts = &plan->config->mounts;

	list_each (tree, plan->config->sandbox.guards.trees) {
		const char *rest = path_below(tree->path, source);

		if (text_empty(rest) || oci_guarded_tree_of(&plan->config->sandbox.guards, tree->path) != tree)
			continue;

		const char *place = path_join(above.destination, rest);
		const struct oci_mount *covering = mounts_covering(*mounts, place);
		if (covering && streq(covering->destination, above.destination))
			mounts_insert(mounts, mount_bind(tree->path, place,
							 mount_is_bind(&above) && !mount_is_read_only(&above)));
	}
}

int guard_mount_places(struct plan *plan)
{
	struct oci_mounts *mounts = &plan->config->mounts;

	/* A new mount is inserted after the one that it lies in, so this loop comes to it. */
	for (size_t i = 0; i < mounts->count; i++) {
		const char *source;

		if (directory_shown_by(plan, &mounts->items[i], &source) < 0)
			return -1;
		if (source && oci_guarded_tree_of(&plan->config->sandbox.guards, source))
			mounts->items[i].source = source;
		else if (source)
			cover_trees_below(plan, mounts->items[i], source);
	}
	return 0;
}

const struct oci_guarded_tree *guard_tree_shown_by(const struct plan *plan, const struct oci_mount *mount)
{
	const struct oci_guarded_tree *tree = NULL;
	const char *source;

	if (mount->source && mount->source[0] == '/')
		tree = oci_guarded_tree_of(&plan->config->sandbox.guards, mount->source);
	/* If the directory cannot be looked at, it counts as the tree's. */
	return tree && (directory_shown_by(plan, mount, &source) < 0 || source) ? tree : NULL;
}
