/* The project's secrets read as empty, and what the host executes or trusts cannot be changed. */
#include "git/config.h"
#include "git/logins.h"
#include "guard/baseline.h"
#include "guard/plain.h"
#include "guard/trees.h"
#include "policy/rules/guard_plan.h"
#include "policy/rules/mounts.h"
#include "project/review/snapshot.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

enum {
	PATHS_TOLD_MAX = 12
};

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
		const char *name = path_below(*path, plan->policy->projects.items[0]);

		list_push(&names, text_empty(name) ? *path : name);
	}
	if (names.count)
		changes_add(plan->changes, key, asked.count ? asked.items[asked.count - 1].layer : plan->policy->layer,
			    "%s: %s", what, strings_summary(names, PATHS_TOLD_MAX));
}

static void give_account(struct plan *plan, const struct oci_guards *guards)
{
	const struct policy *policy = plan->policy;
	struct strings configs = { 0 };

	list_each (config, guards->git_configs)
		list_push(&configs, config->key);
	tell(plan, "mask", policy->mask, guards->masked, "these read as empty");
	tell(plan, "protect", policy->protect, guards->read_only, "these cannot be changed");
	tell(plan, "protect", (struct settings){ 0 }, configs, "the sandbox gets its own copy of these");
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

	return plain_read(config, GIT_CONFIG_SIZE_MAX, &text) == 0 &&
	       git_without_logins(text.data, text.data) != text.data;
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

	if (survey_take(&plan->survey, guards, SURVEY_BEFORE) < 0)
		return -1;

	list_each (path, survey->protected)
		guard_protect(plan, *path);
	guard_repositories(plan);
	if (guards->reviewed && !guard_plan_is_full(plan))
		kept->protected = leave_to_review(guards);
	snapshot_use_scan(
		(struct snapshot_scan){ census_bytes(survey->directories), survey->paths.bytes, survey->git_dirs });
	guard_masks(plan);
	if (guard_plan_is_full(plan))
		return fail("%s has more than %d paths to guard; mask or protect whole directories, or unmask and "
			    "unprotect some",
			    guards->trees.items[0], GUARDED_PATHS_MAX);

	strings_sort_unique(&guards->masked);
	tidy(&guards->read_only, &guards->read_only);
	tidy(&guards->pinned, &guards->read_only);
	return 0;
}

/* A guarded git config is a link into this mount. */
static void mount_copies(struct plan *plan, const struct oci_guards *guards)
{
	struct oci_mount mount = { GUARD_COPIES, MOUNT_TYPE_STATE, GUARD_COPIES_STATE,
				   .options = strings_of("rprivate", "nosuid", "nodev", "noexec") };

	if (!guarded_any_writable(guards))
		list_push(&mount.options, "ro");
	if (guards->git_configs.count || guards->git_excludes.count)
		mounts_insert(&plan->config->mounts, mount);
}

int rule_guards(struct plan *plan)
{
	struct oci_guards *guards = &plan->config->sandbox.guards;
	struct guard_plan guarding = { .guards = guards };

	if (!plan->policy->projects.count)
		return 0;

	guards->store = plan_kept_path(plan, "guards");
	if (!guards->store || guard_trees(plan, guards) < 0 || guard_globs(plan, &guards->globs) < 0 ||
	    plan_guards(&guarding, &plan->config->sandbox.kept) < 0)
		return -1;

	plan->sockets = guarding.survey.sockets;
	guard_move_working_tree(plan, guards);
	if (guards->reviewed)
		drop_plain_copies(guards);
	mount_copies(plan, guards);
	give_account(plan, guards);
	return 0;
}
