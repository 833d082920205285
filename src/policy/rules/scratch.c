/*
 * Adds scratch space, which is capped and stays writable under a read-only root. The image chooses the home, and any
 * link on the way to these places. Neither choice may turn a system directory into scratch space.
 */
#include "linux/id_map.h"
#include "linux/mount/options.h"
#include "linux/mount/root_path.h"
#include "linux/passwd.h"
#include "policy/rules/image.h"
#include "policy/rules/mounts.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/text.h"

#define SPARE_HOME "/run/home"

enum {
	FIRST_PERSON_UID = 1000,
	OTHER_HOMES_MAX = 4,
};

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
	if (!plan->jail && host_is_root() && streq(engine_socket(plan->config, plan->bundle), DOCKER_SOCKET))
		list_push(&plan->config->sandbox.shown_on_host, path);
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

static const char *home_of_process(const struct plan *plan, int root)
{
	const struct oci_process *process = plan->config->process;
	const char *home = strings_value(process->env, "HOME");

	return text_empty(home) && root >= 0 ? passwd_home(root, process->user.uid) : home;
}

static void provide_home(struct plan *plan, int root)
{
	const char *home = home_of_process(plan, root);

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

/*
 * An exec may run as another of the image's people, as a dev container's remoteUser does. Each gets scratch space over
 * a home that the image has given them.
 */
static void provide_other_homes(struct plan *plan, int root)
{
	const struct passwd_users users = passwd_users_below(root);
	struct oci_user *process_user = &plan->config->process->user;
	const struct oci_user first = *process_user;
	unsigned count = 0;

	list_each (user, users) {
		struct stat home;

		if (user->uid < FIRST_PERSON_UID || user->uid == first.uid || !user->home || *user->home != '/')
			continue;

		cleanup_fd int fd = root_path_open_plain(root, user->home, O_PATH | O_DIRECTORY);
		uint32_t owner;
		if (fd < 0 || fstat(fd, &home) < 0 ||
		    !id_map_to_host(plan->config->linux.uid_mappings, user->uid, &owner) || home.st_uid != owner)
			continue;
		if (count++ == OTHER_HOMES_MAX)
			break;

		/* Scratch space belongs to the process's user. */
		process_user->uid = user->uid;
		provide(plan, root, path_clean(user->home), HOME_MODE);
	}
	*process_user = first;
}

/* No file is made in a user's volume. */
static void add_home_files(struct plan *plan, const char *home)
{
	if (!home || *home != '/')
		return;
	list_each (file, plan->home_files) {
		const char *path = path_clean(path_join(home, file->key));
		const struct oci_mount *covering = mounts_covering(plan->config->mounts, path);

		if (!covering || streq(covering->type, "scratch"))
			mounts_insert(&plan->config->mounts, (struct oci_mount){ path, "text", .source = file->value });
	}
}

int rule_scratch(struct plan *plan)
{
	cleanup_fd int root = plan->jail ? -1 : image_open(plan);

	/* A writable root needs no scratch space, and what a build writes to /root must reach its image. */
	if (plan->jail || plan->config->root->readonly) {
		array_each (place, places)
			provide(plan, root, place->path, place->mode);
		provide_home(plan, root);
		if (root >= 0)
			provide_other_homes(plan, root);
	}
	if (plan->home_files.count)
		add_home_files(plan, plan->home ?: home_of_process(plan, root));
	return 0;
}
