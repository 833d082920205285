/*
 * Adds scratch space, which is capped and stays writable under a read-only root. The image chooses the home, and any
 * link on the way to these places. Neither choice may turn a system directory into scratch space.
 */
#include "linux/mount/options.h"
#include "linux/passwd.h"
#include "policy/rules/image.h"
#include "policy/rules/mounts.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/text.h"

#define SPARE_HOME "/run/home"

static const struct place {
	const char *path;
	mode_t mode;
} places[] = { { "/tmp", 01777 }, { "/var/tmp", 01777 }, { "/run", 0755 } };

/* Nothing in these is made writable. */
static const char *const system_trees[] = { "/bin",   "/boot",   "/dev",  "/etc",  "/lib", "/lib32",
					    "/lib64", "/libx32", "/proc", "/sbin", "/sys", "/usr" };

/* These are not made writable either, but a directory in them may be, since services have their homes there. */
static const char *const system_parents[] = { "/", "/home", "/opt", "/var", "/var/lib" };

static bool is_system_directory(const char *path)
{
	array_each (directory, system_parents)
		if (streq(path, *directory))
			return true;
	array_each (tree, system_trees)
		if (path_below(path, *tree))
			return true;
	return false;
}

static void add_scratch(struct plan *plan, const char *path, mode_t mode)
{
	const struct setting *size = &plan->policy->scratch_size;

	mounts_insert(&plan->config->mounts, mount_scratch(plan, path, mode));
	changes_add(plan->changes, "scratch-size", size->layer, "%s is scratch space of at most %s", path, size->text);
}

static bool is_kernel_directory(const char *path)
{
	return path_below(path, "/dev") || path_below(path, "/proc") || path_below(path, "/sys");
}

/* Puts scratch space at `path`, unless the user has mounted something there. Returns false if `path` cannot be used. */
static bool provide(struct plan *plan, int root, const char *path, mode_t mode)
{
	struct oci_mounts mounts = plan->config->mounts;
	const struct oci_mount *covering = mounts_covering(mounts, path);

	if (is_system_directory(path))
		return covering && !is_kernel_directory(path);
	if (covering && !streq(covering->type, "scratch"))
		return true;

	const char *real = image_follow(root, path);
	if (!streq(real, path))
		return real && provide(plan, -1, real, mode);
	if (root >= 0 && !covering && !image_takes_mount_points(plan, root) && !image_has(root, path))
		return false;

	/* The kernel stacks only two overlays, and the engine's root may be one, so ours are never stacked. */
	if (!covering || (!mounts_at(mounts, path) && !image_has(root, path)))
		add_scratch(plan, path, mode);
	return true;
}

static void provide_home(struct plan *plan, int root)
{
	const struct oci_process *process = plan->config->process;
	const char *home = strings_value(process->env, "HOME");

	if (text_empty(home) && root >= 0)
		home = passwd_home(root, process->user.uid);
	if (home && home[0] == '/' && provide(plan, root, path_clean(home), HOME_MODE)) {
		plan->home = plan->home ? plan->home : path_clean(home);
		return;
	}

	/* The spare home needs a mount point, which must not be created on the host, and cannot be on a read-only root.
	 */
	const struct oci_mount *run = mounts_covering(plan->config->mounts, SPARE_HOME);
	if (run ? mount_is_bind(run) : !image_takes_mount_points(plan, root))
		return;

	plan->home = SPARE_HOME;
	add_scratch(plan, SPARE_HOME, HOME_MODE);
	plan_set_variable(plan, "HOME", SPARE_HOME);

	/* For an exec, Podman looks the home up itself, so that value has to be replaced too. */
	list_push(&plan->config->sandbox.exec.replaced_env, arena_printf("HOME=%s", home ? home : "/"));
	changes_add(plan->changes, "root", plan->policy->root.layer, "HOME is " SPARE_HOME);
}

int rule_scratch(struct plan *plan)
{
	const struct oci_root *image = plan->config->root;
	cleanup_fd int root = -1;

	if (!plan->jail) {
		/* A writable root needs no scratch space, and what a build writes to /root must reach its image. */
		if (!image->readonly)
			return 0;

		root = image_open(plan);
	}

	array_each (place, places)
		provide(plan, root, place->path, place->mode);
	provide_home(plan, root);
	return 0;
}
