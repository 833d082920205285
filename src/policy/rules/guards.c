/*
 * The project's secrets read as empty, and what the host executes or trusts does not change. The project view enforces
 * that (project/view/view.h). Where there is no view, mounts do, less well.
 */
#include "policy/rules/guards.h"

#include <fcntl.h>

#include "linux/mount/options.h"
#include "policy/rules/mounts.h"
#include "project/key.h"
#include "project/review/sandbox.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/text.h"

enum {
	PATHS_TOLD_MAX = 12,
	MASKS_ANNOUNCED_MAX = 4,
	/* Until the view's server has searched a project, a start searches this many directories to name the masks. */
	FIRST_START_DIRECTORIES = 64,
};

/* The guarded paths of all trees, as they are named to the user. */
struct findings {
	struct strings masked, protected;
};

/* Says why there can be no view, or returns NULL. */
static const char *obstacle_to_view(const struct plan *plan)
{
	cleanup_fd int fuse = open("/dev/fuse", O_RDWR | O_CLOEXEC);
	uint32_t uid, gid;

	if (fuse < 0)
		return arena_printf("/dev/fuse cannot be opened (%s)", strerror(errno));
	if (geteuid() != 0 && plan_host_user(plan, &uid, &gid) == 0 && (uid != geteuid() || gid != getegid()))
		return "without root, FUSE serves only your own user";
	return NULL;
}

int rule_project_access(struct plan *plan)
{
	const uint64_t mode = plan->policy->project_mode.number;

	plan->no_view = plan->policy->projects.count ? obstacle_to_view(plan) : NULL;
	plan->applies_at_exit = plan->no_view && mode == PROJECT_WRITE && plan->policy->project_directory;
	return 0;
}

static bool is_writable(const struct plan *plan, const struct oci_guarded_tree *tree)
{
	list_each (mount, plan->config->mounts)
		if (mount_is_bind(mount) && !mount_is_read_only(mount) && guard_tree_shown_by(plan, mount) == tree)
			return true;
	return false;
}

static struct oci_kept kept_for(const struct oci_guards *guards, const char *directory, const char *project)
{
	const struct oci_guard_globs *globs = &guards->globs;

	return (struct oci_kept){ .directory = directory,
				  .project = project,
				  .mask = globs->mask,
				  .unmask = globs->unmask,
				  .protect = globs->protect,
				  .unprotect = globs->unprotect };
}

static int add_layer(struct oci_kept *kept, const struct oci_guarded_tree *tree)
{
	struct stat top;

	if (stat(tree->path, &top) < 0)
		return fail_errno("inspect %s", tree->path);
	list_push(&kept->trees, tree->path);
	list_push(&kept->layers, (struct oci_layer){ tree->path, top.st_mode & ALLPERMS, tree->uid, tree->gid });
	return 0;
}

/* Each project has a directory for its held changes and its state. A git directory elsewhere shares the first's. */
static int plan_held(struct plan *plan, struct oci_guarded_tree *tree)
{
	struct oci_sandbox *sandbox = &plan->config->sandbox;
	const bool is_project = strings_contain(plan->policy->projects, tree->path);

	if (is_project) {
		const char *owners = sandbox->engine_user.directory;
		const char *store = owners ? path_join(owners, PROJECTS) : plan_kept_path(plan, PROJECTS);
		const char *key = store ? project_key(tree->path) : NULL;

		if (!key)
			return -1;
		list_push(&sandbox->held, kept_for(&sandbox->guards, path_join(store, key), tree->path));
	}

	struct oci_kept *held = &sandbox->held.items[is_project ? sandbox->held.count - 1 : 0];
	const char *layer = sandbox_layer_path(held->directory, tree->path);
	tree->state = arena_printf("%s-state", layer);
	tree->layer = is_writable(plan, tree) ? layer : NULL;
	return add_layer(held, tree);
}

/* In review mode, the sandbox's own layers take every change to the project and to its git directory. */
static int plan_review(struct plan *plan, struct oci_guarded_tree *tree)
{
	struct oci_sandbox *sandbox = &plan->config->sandbox;
	const char *reviewed = plan->policy->project_directory;

	if (!plan->reviewed || !tree->layer)
		return 0;
	if (!streq(tree->path, reviewed) && strings_contain(plan->policy->projects, tree->path))
		return fail("%s covers %s, and not the project %s; bind that one read-only, or name the one to review "
			    "with the key project",
			    plan->applies_at_exit ? "without FUSE, the overlay" : "project-mode=review", reviewed,
			    tree->path);
	sandbox->guards.reviewed = true;
	tree->layer = sandbox_layer_path(sandbox->kept.directory, tree->path);
	return add_layer(&sandbox->kept, tree);
}

/* Under a rootful engine, the git that matters is the project's owner's. */
static struct strings git_config_files(const struct oci_guarded_tree *tree)
{
	const char *home = tree->uid == geteuid() ? host_home() : host_home_of(tree->uid);
	const char *base = tree->uid == geteuid() ? host_base_directory("XDG_CONFIG_HOME", ".config") : NULL;
	struct strings files = strings_of("/etc/gitconfig");

	if (home)
		list_append(&files, strings_of(path_join(home, ".gitconfig"),
					       path_join(base ? base : path_join(home, ".config"), "git/config")));
	return files;
}

static bool uses_view(const struct plan *plan)
{
	return !plan->no_view && (plan->reviewed || plan->policy->project_mode.number != PROJECT_DIRECT);
}

/* The mount stays a bind for the rules that ask what the sandbox can write. Its type says who makes it. */
static void serve_through_view(struct oci_mount *mount)
{
	const bool writable = mount_is_bind(mount) && !mount_is_read_only(mount);
	struct strings options = strings_of("bind", "nosuid", "nodev", "x-resolved", writable ? "rw" : "ro");

	list_each (option, mount->options)
		if (strings_contain(strings_of("noexec", "x-nofollow"), *option))
			list_push(&options, *option);
	*mount = (struct oci_mount){ mount->destination, MOUNT_TYPE_VIEW, mount->source, .options = options };
}

static int sort_findings(const struct plan *plan, struct tree_scan *scanned, struct strings paths,
			 struct findings *findings)
{
	list_each (path, paths) {
		const char *host_path = path_join(scanned->judge.top.path, *path);
		const char *in_project = path_below(host_path, plan->policy->projects.items[0]);
		struct verdict verdict;
		mode_t type;
		const int found = tree_scan_look(&scanned->judge, *path, &type, &verdict);

		if (found < 0)
			return -1;
		if (found && verdict.guard == GUARD_MASKED && !(verdict.traits & TRAIT_IN_GIT))
			list_push(&findings->masked, in_project ? in_project : host_path);
		else if (found && (verdict.guard == GUARD_PROTECTED || (verdict.traits & TRAIT_IN_HOOKS)))
			list_push(&findings->protected, in_project ? in_project : host_path);
	}
	return 0;
}

/* The view needs no search, so a start with it looks only as far as it takes to name the masks. */
static int guard_tree(struct plan *plan, const struct oci_guarded_tree *tree, struct findings *findings)
{
	cleanup_fd int state = open(tree->state, O_PATH | O_DIRECTORY | O_CLOEXEC);
	cleanup_tree_scan struct tree_scan scanned = { .judge.top.fd = -1, .state = -1 };
	struct strings paths = { 0 };
	const int remembered = tree_scan_recall_masked(state, &paths);

	if (uses_view(plan) && !plan->explains)
		scanned.scan.directories_max = remembered > 0 ? 1 : FIRST_START_DIRECTORIES;
	if (tree_scan_run(&scanned, &plan->config->sandbox.guards, tree) < 0 ||
	    sort_findings(plan, &scanned, strings_union(paths, scanned.scan.guarded), findings) < 0)
		return -1;
	return uses_view(plan) ? 0 : guard_with_mounts(plan, &scanned);
}

static void tell(struct plan *plan, const char *key, struct settings asked, struct strings paths, const char *what)
{
	if (paths.count)
		changes_add(plan->changes, key, asked.count ? asked.items[asked.count - 1].layer : plan->policy->layer,
			    "%s: %s", what, strings_summary(paths, PATHS_TOLD_MAX));
}

static void announce(struct plan *plan, const char *line)
{
	list_push(&plan->config->sandbox.notices, arena_printf(PACKAGE_NAME ": %s\n", text_printable(line)));
}

/* A script that runs a jail in a project without secrets gets the command's output alone. The audit log still tells. */
static void tell_of_fallback(struct plan *plan, const struct findings *findings)
{
	const bool is_delayed = plan->applies_at_exit && plan->config->sandbox.guards.reviewed;
	const char *line = arena_printf("%s, so only the secrets that exist now are masked%s", plan->no_view,
					is_delayed ? ", and changes reach the project at the exit" : "");

	changes_add(plan->changes, "project-mode", plan->policy->project_mode.layer, "%s", line);
	if (findings->masked.count || !plan->jail || isatty(STDERR_FILENO))
		announce(plan, line);
}

static void give_account(struct plan *plan, const struct findings *findings)
{
	const struct policy *policy = plan->policy;

	tell(plan, "mask", policy->mask, findings->masked, "these read as empty");
	tell(plan, "protect", policy->protect, findings->protected,
	     uses_view(plan) || plan->reviewed ? "changes to these are held" : "these cannot be changed");
	list_each (glob, policy->unmask)
		changes_add(plan->changes, "unmask", glob->layer, "%s is not masked", glob->text);
	list_each (glob, policy->unprotect)
		changes_add(plan->changes, "unprotect", glob->layer, "%s is not protected", glob->text);
	if (policy->disk.text)
		changes_add(plan->changes, "disk", policy->disk.layer, "at most %s can be added to the project",
			    policy->disk.text);

	if (findings->masked.count)
		announce(plan, arena_printf("masked, so the sandbox cannot read: %s",
					    strings_summary(findings->masked, MASKS_ANNOUNCED_MAX)));
	if (plan->no_view && policy->project_mode.number != PROJECT_DIRECT)
		tell_of_fallback(plan, findings);
}

static int plan_trees(struct plan *plan)
{
	struct oci_guards *guards = &plan->config->sandbox.guards;

	if (guard_find_trees(plan) < 0 || guard_globs(plan, &guards->globs) < 0 || guard_mount_places(plan) < 0 ||
	    plan_host_user(plan, &guards->uid, &guards->gid) < 0)
		return -1;
	list_each (tree, guards->trees)
		if (plan_held(plan, tree) < 0 || plan_review(plan, tree) < 0)
			return -1;

	guards->git_configs = git_config_files(guards->trees.items);
	guards->old_masks = plan_kept_path(plan, "guards/masked");
	guards->disk = plan->policy->disk.number;
	if (guards->disk && !uses_view(plan))
		return fail("the key disk needs the project view, but %s; leave it out",
			    plan->no_view ? plan->no_view : "project-mode=direct has none");
	return 0;
}

int rule_guards(struct plan *plan)
{
	const struct oci_guards *guards = &plan->config->sandbox.guards;
	struct findings findings = { 0 };

	if (!plan->policy->projects.count)
		return 0;
	if (plan_trees(plan) < 0)
		return -1;

	list_each (mount, plan->config->mounts) {
		if (!guard_tree_shown_by(plan, mount))
			continue;
		if (uses_view(plan))
			serve_through_view(mount);
		else if (mount_is_bind(mount) && plan_map_owner(plan, mount) < 0)
			return -1;
	}
	list_each (tree, guards->trees)
		if (oci_guarded_tree_of(guards, tree->path) == tree && guard_tree(plan, tree, &findings) < 0)
			return -1;
	give_account(plan, &findings);
	return 0;
}
