/*
 * Size-capped space that stays writable under a read-only root. The image chooses the home and any link
 * on the way to these places, so neither may turn a system directory into one.
 */
#include <fcntl.h>
#include <limits.h>

#include "linux/mount_options.h"
#include "linux/passwd.h"
#include "linux/procfs.h"
#include "linux/root_path.h"
#include "policy/mounts.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/text.h"

#define SPARE_HOME "/run/home"

static const struct place {
	const char *path;
	mode_t mode;
} places[] = { { "/tmp", 01777 }, { "/var/tmp", 01777 }, { "/run", 0755 } };

enum {
	HOME_MODE = 0700
};

/* With all that lies in them. */
static const char *const system_directories[] = { "/bin",   "/boot",   "/dev",  "/etc",  "/lib", "/lib32",
						  "/lib64", "/libx32", "/proc", "/sbin", "/sys", "/usr" };
/* What lies in these is often a service's home. */
static const char *const system_parents[] = { "/", "/home", "/opt", "/var", "/var/lib" };

static bool is_system_directory(const char *path)
{
	array_each (directory, system_directories)
		if (path_below(path, *directory))
			return true;
	array_each (directory, system_parents)
		if (streq(path, *directory))
			return true;
	return false;
}

static const char *host_path_of(int fd)
{
	char path[PATH_MAX];
	ssize_t length = readlinkat(procfs(), arena_printf("self/fd/%d", fd), path, sizeof(path));

	return length > 0 ? arena_copy(path, (size_t)length) : "";
}

/* Where the image's links lead the directory `path`, or NULL if they lead to none. */
static const char *follow(int root, const char *path)
{
	if (root < 0)
		return path;

	cleanup_fd int plain = root_path_open_plain(root, path, O_PATH | O_DIRECTORY);
	if (plain >= 0 || errno == ENOENT)
		return path;

	cleanup_fd int linked = root_path_open(root, path, O_PATH | O_DIRECTORY);
	const char *inside = linked < 0 ? NULL : path_below(host_path_of(linked), host_path_of(root));
	return inside ? path_clean(inside) : NULL;
}

static bool image_has(int root, const char *path)
{
	cleanup_fd int found = root < 0 ? -1 : root_path_open(root, path, O_PATH);

	return found >= 0;
}

static void add(struct plan *plan, const char *path, mode_t mode)
{
	const struct setting *size = &plan->policy->scratch_size;

	mounts_insert(&plan->config->mounts, mount_scratch(plan, path, mode));
	changes_add(plan->changes, "scratch-size", size->layer, "%s is scratch space of at most %s", path,
		    size->text);
}

/* Returns false if `path` is no place for it. What the user mounted there is left as it is. */
static bool provide(struct plan *plan, int root, const char *path, mode_t mode)
{
	struct oci_mounts mounts = plan->config->mounts;
	const struct oci_mount *covering = mounts_covering(mounts, path);

	if (is_system_directory(path))
		return covering && !path_below(path, "/dev") && !path_below(path, "/proc") &&
		       !path_below(path, "/sys");
	if (covering && !streq(covering->type, "scratch"))
		return true;

	const char *real = follow(root, path);
	if (!streq(real, path))
		return real && provide(plan, -1, real, mode);

	/* The kernel stacks no third overlay, and the engine's root may be the first. */
	if (!covering || (!mounts_at(mounts, path) && !image_has(root, path)))
		add(plan, path, mode);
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

	/* Its mount point would be made on the host. */
	const struct oci_mount *run = mounts_covering(plan->config->mounts, SPARE_HOME);
	if (run && mount_is_bind(run))
		return;

	add(plan, plan->home = SPARE_HOME, HOME_MODE);
	plan_set_variable(plan, "HOME", SPARE_HOME);

	/* For an exec, Podman looks the home up itself. */
	list_push(&plan->config->sandbox.replaced_env, arena_printf("HOME=%s", home ? home : "/"));
	changes_add(plan->changes, "root", plan->policy->root.layer, "HOME is " SPARE_HOME);
}

int rule_scratch(struct plan *plan)
{
	const struct oci_root *image = plan->config->root;
	cleanup_fd int root = -1;

	if (!plan->jail) {
		/* A writable root needs none, and what a build writes to /root must reach its image. */
		if (!image->readonly)
			return 0;

		/* A root that cannot be opened is the launcher's to report. */
		root = open(image->path[0] == '/' ? image->path : path_join(plan->bundle, image->path),
			    O_PATH | O_DIRECTORY | O_CLOEXEC);
	}

	array_each (place, places)
		provide(plan, root, place->path, place->mode);
	provide_home(plan, root);
	return 0;
}
