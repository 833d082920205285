/* Review mode and named sandboxes: mounts that the other rules have made get layers that outlive the run. */
#include "linux/mount/options.h"
#include "policy/host/mounts.h"
#include "policy/rules/mounts.h"
#include "project/review/sandbox.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

/* Stands for the home among the paths that layers cover. */
#define HOME_LAYER "~"

static void use_layer(struct plan *plan, struct oci_mount *mount, const char *covered)
{
	const struct oci_kept *kept = &plan->config->sandbox.kept;
	struct strings options = strings_of("nosuid", "nodev", "userxattr", "index=off");

	list_each (option, mount->options)
		if (strings_contain(strings_of("noexec", "idmap", "ridmap", "x-resolved", "x-nofollow"), *option))
			list_push(&options, *option);
	list_push(&options, arena_printf("x-layer=%s", sandbox_layer_path(kept->directory, covered)));

	mount->type = "scratch";
	mount->options = options;
}

static void add_layer(struct plan *plan, struct oci_mount *mount, struct oci_layer layer)
{
	use_layer(plan, mount, layer.covered);
	list_push(&plan->config->sandbox.kept.layers, layer);
}

static int add_layer_over_source(struct plan *plan, struct oci_mount *mount)
{
	struct stat top;

	if (stat(mount->source, &top) < 0)
		return fail_errno("look at %s", mount->source);
	add_layer(plan, mount, (struct oci_layer){ mount->source, top.st_mode & ALLPERMS, top.st_uid, top.st_gid });
	return 0;
}

/* A bind above the tree is harmless if the tree's own mount covers the place where that shows it. */
static bool reaches(const struct oci_mount *bind, const struct oci_mount *tree)
{
	const char *rest = path_below(tree->source, bind->source);

	if (rest && *rest)
		return !streq(path_join(bind->destination, rest), tree->destination);
	return path_below(bind->source, tree->source);
}

/* Without the view, the kernel's overlay takes the changes. It can cover a tree at one place only. */
static int cover_with_overlay(struct plan *plan, struct oci_mount *mount)
{
	use_layer(plan, mount, mount->source);
	list_each (other, plan->config->mounts)
		if (mount_is_bind(other) && !mount_is_read_only(other) && other->source && reaches(other, mount))
			return fail(
				"without FUSE nothing else may write to %s, but the bind of %s at %s would; make that "
				"read-only, or remove it",
				mount->source, other->source, other->destination);
	return 0;
}

static int review_tree(struct plan *plan, const char *tree)
{
	struct oci_mount *topmost = NULL;
	struct strings below;

	if (host_mounts_below(tree, &below) < 0)
		return -1;
	if (below.count)
		return fail("review mode cannot cover %s, since %s is mounted in it; unmount that, or do without", tree,
			    below.items[0]);
	if (!plan->no_view)
		return 0;

	list_each (mount, plan->config->mounts)
		if (mount_is_bind(mount) && !mount_is_read_only(mount) && streq(mount->source, tree))
			topmost = mount;
	if (!topmost)
		return fail("without FUSE, a directory in %s cannot be writable by itself; bind it read-only", tree);
	return cover_with_overlay(plan, topmost);
}

/* rule_guards has listed the trees and their layers. */
static int review_project(struct plan *plan)
{
	const struct oci_guard_globs *globs = &plan->config->sandbox.guards.globs;
	struct oci_kept *kept = &plan->config->sandbox.kept;

	list_each (tree, kept->trees)
		if (review_tree(plan, *tree) < 0)
			return -1;
	if (!kept->trees.count)
		return 0;

	kept->mask = globs->mask;
	kept->unmask = globs->unmask;
	kept->protect = globs->protect;
	kept->unprotect = globs->unprotect;
	kept->overlay = plan->no_view;
	kept->applies_at_exit = plan->applies_at_exit;
	changes_add(plan->changes, "project-mode", plan->policy->project_mode.layer,
		    "what is written to %s waits in %s for %s", plan->project_destination, kept->directory,
		    kept->applies_at_exit ? "the exit" : "review");
	/* An engine shows nothing that we say at the end. */
	if (plan->id && !kept->applies_at_exit)
		warning("changes to %s wait for review; see \"agent-runc sandbox diff %s\"", plan->project_destination,
			path_name(kept->directory));
	return 0;
}

static int keep_own_home(struct plan *plan, struct oci_mount *home)
{
	struct oci_layer layer = { .covered = HOME_LAYER, .mode = HOME_MODE };

	if (plan_host_user(plan, &layer.uid, &layer.gid) < 0)
		return -1;

	home->source = NULL;
	add_layer(plan, home, layer);
	changes_add(plan->changes, "name", plan->policy->name.layer, "%s is kept in %s", plan->home,
		    plan->config->sandbox.kept.directory);
	return 0;
}

/* What the sandbox has made of a file stays, and no link that it left steers a mount. */
static int keep_below_home(struct plan *plan)
{
	const char *layer = sandbox_layer_path(plan->config->sandbox.kept.directory, HOME_LAYER);
	struct oci_mounts needed = { 0 };
	struct stat status;

	list_each (mount, plan->config->mounts) {
		const char *rest = path_below(mount->destination, plan->home);

		if (!text_empty(rest)) {
			if (mount_is_made_file(mount) &&
			    lstat(arena_printf("%s/upper/%s", layer, rest), &status) == 0 && status.st_size > 0)
				continue;
			if (mount->source && (mount_options_parse(mount).traits & MOUNT_WATCHED) &&
			    streq(mount->type, "scratch") && add_layer_over_source(plan, mount) < 0)
				return -1;
			list_push(&mount->options, "x-nofollow");
		}
		list_push(&needed, *mount);
	}
	plan->config->mounts = needed;
	return 0;
}

static int keep_home(struct plan *plan)
{
	struct oci_mount *home = plan->home ? mounts_at(plan->config->mounts, plan->home) : NULL;

	/* A volume keeps itself. */
	if (home && mount_is_bind(home))
		return 0;
	if (!home) {
		warning("sandbox %s keeps no home, since that is no mount of its own here", plan->policy->name.text);
		return 0;
	}
	if (keep_own_home(plan, home) < 0)
		return -1;
	return keep_below_home(plan);
}

int rule_kept(struct plan *plan)
{
	if (plan->reviewed && review_project(plan) < 0)
		return -1;
	if (plan->policy->name.text)
		return keep_home(plan);

	/* The engine bound the project read-only. */
	if (!plan->config->sandbox.kept.trees.count)
		plan->config->sandbox.kept = (struct oci_kept){ 0 };
	return 0;
}
