/* The project's secrets read as empty, and what the host executes or trusts cannot be changed. */
#include "guard/git_dir.h"
#include "guard/git_logins.h"
#include "guard/plain.h"
#include "linux/mount_options.h"
#include "policy/guard_plan.h"
#include "policy/kept.h"
#include "policy/mounts.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

enum {
	PATHS_TOLD_MAX = 12
};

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
	list_push(&plan->config->sandbox.guards.trees, mount.source);
	changes_add(plan->changes, "project", plan->policy->layer, "its git directory %s is bound at %s", mount.source,
		    mount.destination);
}

/* A submodule's git directory names its working tree, which a container has at another path. */
static void move_working_tree(const struct plan *plan, struct oci_guards *guards)
{
	const struct git_setting moved = { "core", "worktree", .value = plan->project_destination };
	const char *project = guards->trees.items[0], *git_dir = guards->trees.items[guards->trees.count - 1];
	struct git_settings settings = { 0 };

	if (git_dir == project || streq(project, moved.value) || !git_dir_points_back(git_dir, project))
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

/* A second bind of the project, or of a directory above or in it, would be a way round the guards. */
static bool find_views(struct plan *plan, struct oci_guards *guards)
{
	bool writable = false;

	list_each (mount, plan->config->mounts) {
		if (!mount->source || !(mount_is_bind(mount) || streq(mount->type, "scratch")))
			continue;

		const bool resolved = mount_options_parse(mount).traits & MOUNT_RESOLVED;
		const char *source =
			resolved ? mount->source
				 : path_real(git_path_from(plan->bundle ? plan->bundle : "/", mount->source));
		const char *destination = path_clean(mount->destination);

		list_each (tree, guards->trees) {
			const char *rest = source ? path_below(*tree, source) : NULL;

			if (rest)
				add_view(guards, path_join(destination, rest), *tree);
			else if (source && path_below(source, *tree) && plain_type(source) == S_IFDIR)
				add_view(guards, destination, source);
			else
				continue;
			writable |= mount_is_bind(mount) && !mount_is_read_only(mount);
		}
	}
	return writable;
}

static bool lies_below_any(struct strings sorted, const char *path)
{
	while (!streq(path, "/"))
		if (strings_sorted_contain(sorted, path = path_parent(path)))
			return true;
	return false;
}

/* Sorts a list, and drops what a read-only directory above it guards already. */
static void tidy(struct strings *paths, const struct strings *read_only)
{
	struct strings needed = { 0 };

	strings_sort_unique(paths);
	list_each (path, *paths)
		if (!lies_below_any(*read_only, *path))
			list_push(&needed, *path);
	*paths = needed;
}

static void tell(struct plan *plan, const char *key, struct settings asked, struct strings paths, const char *what)
{
	struct strings names = { 0 };

	list_each (path, paths) {
		const char *name = path_below(*path, plan->policy->project_directory);

		if (names.count < PATHS_TOLD_MAX)
			list_push(&names, text_empty(name) ? *path : name);
	}
	if (names.count < paths.count)
		list_push(&names, arena_printf("and %zu more", paths.count - names.count));
	if (names.count)
		changes_add(plan->changes, key, asked.count ? asked.items[asked.count - 1].layer : plan->policy->layer,
			    "%s: %s", what, strings_join(names, ", "));
}

static void give_account(struct plan *plan, const struct oci_guards *guards)
{
	const struct policy *policy = plan->policy;
	struct strings configs = { 0 };

	list_each (config, guards->git_configs)
		list_push(&configs, config->key);
	tell(plan, "mask", policy->mask, guards->masked, "these read as empty");
	tell(plan, "protect", policy->protect, guards->read_only, "these cannot be changed");
	tell(plan, "protect", (struct settings){ 0 }, configs, "the sandbox writes its own copy of these");
	list_each (glob, policy->unmask)
		changes_add(plan->changes, "unmask", glob->layer, "%s is not masked", glob->text);
	list_each (glob, policy->unprotect)
		changes_add(plan->changes, "unprotect", glob->layer, "%s is not protected", glob->text);
}

/* In review mode a protected file is stopped at the apply, and needs no mount. */
static struct strings leave_to_review(struct oci_guards *guards)
{
	struct strings protected = strings_union(guards->read_only, guards->absent);

	guards->read_only = guards->absent = guards->pinned = (struct strings){ 0 };
	return protected;
}

static bool holds_login(const char *config)
{
	struct bytes text;

	return plain_read(config, GIT_CONFIG_SIZE_MAX, &text) == 0 && git_without_logins(text.data) != text.data;
}

/* Nor does git's configuration need a copy then, unless we have something to add to it or to leave out. */
static void drop_plain_copies(struct oci_guards *guards)
{
	struct json_map needed = { 0 };

	list_each (config, guards->git_configs)
		if (*config->value || holds_login(config->key))
			list_push(&needed, *config);
	guards->git_configs = needed;
}

static int plan_guards(struct guard_plan *plan, struct oci_kept *kept)
{
	struct oci_guards *guards = plan->guards;
	const struct survey *survey = &plan->survey;

	if (survey_take(&plan->survey, guards, plan->store, SURVEY_BEFORE) < 0)
		return -1;

	if (guards->store) {
		list_each (path, survey->protected)
			guard_protect(plan, *path);
		guard_repositories(plan);
	}
	if (guards->reviewed && !guard_plan_is_full(plan))
		kept->protected = leave_to_review(guards);
	kept->outset = (struct oci_outset){ census_bytes(survey->directories), survey->paths.bytes, survey->git_dirs };
	guard_masks(plan);
	if (guard_plan_is_full(plan))
		return fail("%s has more than %d paths to guard; mask or protect whole directories, or "
			    "unmask and "
			    "unprotect some",
			    guards->trees.items[0], GUARDED_PATHS_MAX);

	strings_sort_unique(&guards->masked);
	tidy(&guards->read_only, &guards->read_only);
	tidy(&guards->pinned, &guards->read_only);
	return 0;
}

int rule_guards(struct plan *plan)
{
	const struct policy *policy = plan->policy;
	struct oci_guards *guards = &plan->config->sandbox.guards;
	struct guard_plan guarding = { .guards = guards };

	if (!policy->project_directory)
		return 0;
	if (!(guarding.store = kept_path(plan->jail ? KEPT_USER : KEPT_ENGINE, "guards")))
		return -1;

	guards->trees = strings_of(policy->project_directory);
	if (guard_globs(plan, &guards->globs) < 0)
		return -1;
	bind_git_directory(plan, *mounts_at(plan->config->mounts, plan->project_destination));
	if (find_views(plan, guards))
		guards->store = guarding.store;
	guards->reviewed = plan->reviewed;
	if (plan_guards(&guarding, &plan->config->sandbox.kept) < 0)
		return -1;

	plan->sockets = guarding.survey.sockets;
	move_working_tree(plan, guards);
	if (guards->reviewed)
		drop_plain_copies(guards);
	give_account(plan, guards);
	return 0;
}
