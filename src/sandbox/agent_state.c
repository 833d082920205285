/*
 * Creates a project's directories for an agent, and copies the user's settings and instructions into them. Other
 * sandboxes may be writing there meanwhile, so no link in them is followed, and a file is replaced rather than written
 * into.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "linux/labels.h"
#include "sandbox/agent_login.h"
#include "sandbox/agent_settings.h"
#include "sandbox/agent_upgrade.h"
#include "sandbox/features.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/lock.h"
#include "util/path.h"
#include "util/text.h"
#include "util/untrusted.h"

enum {
	FILE_SIZE_MAX = 4 << 20,
	ENTRIES_MAX = 5000,
	DEPTH_MAX = 8,
};

struct copying {
	const struct oci_seed *seed;
	unsigned entries;
};

static int open_subdirectory(int parent, const char *name)
{
	if (mkdirat(parent, name, 0700) < 0 && errno != EEXIST)
		return fail_errno("create %s", name);

	int fd = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	return fd < 0 ? fail("a sandbox has put something else in the place of the directory %s", name) : fd;
}

/* Opens the directory at a relative path, making what is missing. */
static int open_path(int store, const char *path)
{
	if (!strchr(path, '/'))
		return open_subdirectory(store, path);

	cleanup_fd int parent = open_path(store, path_parent(path));
	if (parent < 0)
		return -1;
	return open_subdirectory(parent, path_name(path));
}

/* Compares ctimes, since a sandbox could set the copy's mtime far in the future and so never get an update. */
static bool is_current(int parent, const char *name, const struct stat *source)
{
	struct stat copy;

	if (fstatat(parent, name, &copy, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(copy.st_mode))
		return false;
	if (copy.st_ctim.tv_sec != source->st_ctim.tv_sec)
		return copy.st_ctim.tv_sec > source->st_ctim.tv_sec;
	return copy.st_ctim.tv_nsec > source->st_ctim.tv_nsec;
}

static int copy_file(const struct oci_seed *seed, const char *source, int parent, const char *name, mode_t mode)
{
	struct bytes content, old = { "", 0 };

	int found = untrusted_read(AT_FDCWD, source, FILE_SIZE_MAX, &content);
	if (found <= 0)
		return found;
	if (seed->keys.count) {
		(void)untrusted_read(parent, name, FILE_SIZE_MAX, &old);
		if (seed_settings_merge(name, seed->keys, old, &content) < 0)
			return fail_within("%s", source);
	}
	return file_replace(parent, name, content.data, content.size, 0600 | (mode & S_IXUSR));
}

/* Links and dot files in a tree are not copied, since they may be credentials or lead to some. */
static int copy(struct copying *copying, const char *source, int parent, const char *name, int depth)
{
	struct strings names;
	struct stat status;

	if (depth > DEPTH_MAX || ++copying->entries > ENTRIES_MAX)
		return fail("it has more than %d entries or %d levels", ENTRIES_MAX, DEPTH_MAX);
	if (lstat(source, &status) < 0)
		return fail_errno("stat %s", source);
	if (S_ISREG(status.st_mode) && (copying->seed->forced || !is_current(parent, name, &status)))
		return copy_file(copying->seed, source, parent, name, status.st_mode);
	if (!S_ISDIR(status.st_mode))
		return 0;

	cleanup_fd int directory = open_subdirectory(parent, name);
	if (directory < 0 || dir_list(AT_FDCWD, source, &names) < 0)
		return -1;
	list_each (child, names)
		if (**child != '.' && !streq(*child, "node_modules") &&
		    copy(copying, path_join(source, *child), directory, *child, depth + 1) < 0)
			return -1;
	return 0;
}

static int add_defaults(int parent, const char *name, const struct oci_seed *seed)
{
	struct bytes content = { "{}", 2 };

	(void)untrusted_read(parent, name, FILE_SIZE_MAX, &content);

	int added = seed_settings_complete(bytes_from(seed->defaults), seed->forced, &content);
	return added > 0 ? file_replace(parent, name, content.data, content.size, 0600) : added;
}

static int add_ending(int parent, const char *name, const char *ending)
{
	struct bytes content = { "", 0 };

	if (untrusted_read(parent, name, FILE_SIZE_MAX, &content) < 0)
		return -1;
	if (strstr(content.data, ending))
		return 0;

	const char *text = arena_printf("%s%s%s", content.data, content.size ? "\n\n" : "", ending);
	return file_replace(parent, name, text, strlen(text), 0600);
}

static int apply_seed(int store, const struct oci_seed *seed)
{
	const char *name = path_name(seed->path);

	cleanup_fd int parent = open_path(store, path_parent(seed->path));
	if (parent < 0)
		return -1;
	if (seed->ending)
		return add_ending(parent, name, seed->ending);
	if (seed->defaults)
		return add_defaults(parent, name, seed);
	return copy(&(struct copying){ .seed = seed }, seed->source, parent, name, 0);
}

static bool lies_in_state(const struct oci_agent *agent, const char *path)
{
	list_each (directory, agent->directories)
		if (text_after(path, arena_printf("%s/", *directory)))
			return true;
	return false;
}

/* The store appears whole or not at all, so an upgrade that was interrupted is done again. */
static int create_store(const struct oci_sandbox *sandbox)
{
	const struct oci_agent *agent = &sandbox->agent;
	const char *parent = path_parent(agent->store), *draft = arena_printf("%s.new", agent->store);

	if (dir_create(parent, 0700) < 0)
		return -1;

	cleanup_fd int lock = lock_directory(parent);
	if (lock < 0 || agent_login_import(agent) < 0)
		return -1;
	if (access(agent->store, F_OK) == 0)
		return 0;
	if (tree_remove(AT_FDCWD, draft) < 0 || dir_create(draft, 0700) < 0 || agent_upgrade(sandbox, draft) < 0 ||
	    agent_login_drop_copy(agent, draft) < 0)
		return fail_within("take over the agent's state from %s", agent->former_store);
	return rename(draft, agent->store) < 0 ? fail_errno("create %s", agent->store) : 0;
}

static void share_login(const struct container *container)
{
	if (agent_login_sync(&container->config->sandbox.agent) < 0)
		warning("%s", fail_message());
}

/* Of two versions of a file, the newer stays. A seed that cannot be copied causes only a warning. */
static int seed_state(struct launch *launch)
{
	const struct oci_agent *agent = &launch->config->sandbox.agent;

	if (!agent->directories.count)
		return 0;
	if (create_store(&launch->config->sandbox) < 0)
		return -1;

	cleanup_fd int store = dir_open_private(agent->store);
	if (store < 0)
		return -1;
	list_each (path, agent->directories) {
		cleanup_fd int directory = open_path(store, *path);

		if (directory < 0)
			return fail_within("%s", agent->store);
	}
	share_login(launch->container);
	list_each (seed, agent->seeds)
		if (lies_in_state(agent, seed->path) && apply_seed(store, seed) < 0)
			warning("~/%s is not copied for the agent, or not all of it: %s", seed->path, fail_message());
	return labels_relabel(launch->config, agent->store, true);
}

const struct feature agent_state_feature = {
	.launch[STAGE_PREPARE] = seed_state,
	.launch[STAGE_PUBLISHED] = agent_login_watch,
	.teardown[TEARDOWN_ENDED] = share_login,
};
