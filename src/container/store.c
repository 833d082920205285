#include "container/store.h"

#include "libocispec/table.h"
#include "linux/id_map.h"
#include "util/lock.h"

#define CLAIM "claim.json"
#define RECORD "state.json"
#define CONFIG "config.json"

enum {
	FORMAT = 1,
	LOCK_SECONDS_MAX = 30,
};

static const struct json_field rdt_fields[] = {
	JSON_FIELD(rdt, group, "group"),
	JSON_FIELD(rdt, monitor, "monitor"),
};
static const struct json_type rdt_type = JSON_OBJECT(rdt, rdt_fields);

static const struct json_field record_fields[] = {
	JSON_FIELD(container_record, format, "format"),
	JSON_FIELD(container_record, pid, "pid"),
	JSON_FIELD(container_record, start_time, "startTime"),
	JSON_FIELD(container_record, bundle, "bundle"),
	JSON_FIELD(container_record, rootfs, "rootfs"),
	JSON_FIELD(container_record, created, "created"),
	JSON_FIELD(container_record, annotations, "annotations"),
	JSON_FIELD(container_record, network, "network"),
	JSON_FIELD_AS(container_record, cgroup, "cgroup", &cgroup_type),
	JSON_FIELD_AS(container_record, rdt, "rdt", &rdt_type),
	JSON_FIELD(container_record, covered_mount, "coveredMount"),
	JSON_FIELD(container_record, no_keyring, "noKeyring"),
};
static const struct json_type record_json = JSON_OBJECT(container_record, record_fields);
static const struct record_type record_type = { &record_json, FORMAT, JSON_COMPACT, "remove it with delete --force" };

const char *container_default_root(void)
{
	const char *runtime_dir = getenv("XDG_RUNTIME_DIR");
	bool root = geteuid() == 0;

	/* After su, the variable still names the previous user's directory, which must not be used. */
	if (runtime_dir && runtime_dir[0] == '/' &&
	    (root ? id_map_in_user_namespace() : access(runtime_dir, W_OK) == 0))
		return path_join(runtime_dir, "agent-runc");
	return root ? "/run/agent-runc" : arena_printf("/tmp/agent-runc-%u", geteuid());
}

static bool is_id(const char *id)
{
	size_t length = strspn(id, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-.");

	return length > 0 && length <= NAME_MAX && !id[length] && !streq(id, ".") && !streq(id, "..");
}

static int open_root(struct container *container, const char *root, const char *id)
{
	*container = (struct container){ .id = id, .root = root, .dir = -1 };

	if (!is_id(id))
		return fail("invalid container id \"%s\": use up to %d letters, digits and _+-.", id, NAME_MAX);
	return dir_open_private(root);
}

/* Engines look for these words. */
static int does_not_exist(const struct container *container)
{
	fail_record("container does not exist: %s", container->id);
	return 0;
}

static int open_dir(struct container *container, int root)
{
	container->dir = openat(root, container->id, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (container->dir >= 0)
		return 1;
	if (errno == ENOENT || errno == ENOTDIR)
		return does_not_exist(container);
	return fail_errno("open %s", store_path(container, ""));
}

int store_create(struct container *container, const char *root, const char *id)
{
	cleanup_fd int root_dir = open_root(container, root, id);
	if (root_dir < 0)
		return -1;

	if (mkdirat(root_dir, id, 0700) < 0) {
		if (errno == EEXIST)
			return fail("container with id %s already exists", id);
		return fail_errno("create %s", store_path(container, ""));
	}
	if (open_dir(container, root_dir) <= 0 || store_lock(container) < 0)
		return -1;

	/* Between our mkdir and our lock, another command may have deleted this id and created it again. */
	if (faccessat(container->dir, CLAIM, F_OK, 0) == 0)
		return fail("container with id %s already exists", id);
	return 0;
}

int store_open(struct container *container, const char *root, const char *id)
{
	cleanup_fd int root_dir = open_root(container, root, id);
	if (root_dir < 0)
		return -1;
	return open_dir(container, root_dir);
}

enum record_result container_find(struct container *container, const char *root, const char *id)
{
	int found = store_open(container, root, id);
	if (found <= 0)
		return found == 0 ? RECORD_ABSENT : RECORD_UNREADABLE;

	enum record_result result = store_load(container);
	if (result != RECORD_LOADED)
		container_close(container);
	return result;
}

int container_open(struct container *container, const char *root, const char *id)
{
	return container_find(container, root, id) == RECORD_LOADED ? 0 : -1;
}

void container_close(struct container *container)
{
	close_fd(&container->dir);
}

int container_list(const char *root, struct strings *ids)
{
	struct strings names;

	cleanup_fd int root_dir = dir_open_private(root);
	if (root_dir < 0 || dir_list(root_dir, ".", &names) < 0)
		return -1;

	*ids = (struct strings){ 0 };
	list_each (name, names)
		if (is_id(*name))
			list_push(ids, *name);
	strings_sort_unique(ids);
	return 0;
}

int store_lock_if_present(const struct container *container)
{
	const char *path = store_path(container, "");

	if (lock_within(container->dir, path, LOCK_SECONDS_MAX) < 0)
		return -1;

	int exists = lock_take(container->dir, path);
	return exists == 0 ? does_not_exist(container) : exists;
}

int store_lock(const struct container *container)
{
	return store_lock_if_present(container) > 0 ? 0 : -1;
}

void store_unlock(const struct container *container)
{
	lock_release(container->dir);
}

bool store_is_locked(const struct container *container)
{
	return lock_is_held(container->dir);
}

static enum record_result load(struct container *container, const char *name)
{
	container->record = (struct container_record){ 0 };

	enum record_result result = record_load(&record_type, container->dir, name, &container->record);
	if (result >= 0)
		return result;

	/* Engines give all their runtimes one root, so another format need not be one of ours. */
	if (result == RECORD_OTHER_FORMAT)
		fail_record("container %s belongs to another runtime, or to a later version", container->id);
	else
		fail_record_context("the state of container %s", container->id);
	container->record = (struct container_record){ 0 };
	return result;
}

enum record_result store_load_claim(struct container *container)
{
	enum record_result result = load(container, CLAIM);

	return result == RECORD_ABSENT ? RECORD_LOADED : result;
}

enum record_result store_load(struct container *container)
{
	enum record_result result = load(container, RECORD);

	return result == RECORD_ABSENT ? store_load_claim(container) : result;
}

int store_save(struct container *container)
{
	const char *name = container->record.pid ? RECORD : CLAIM;

	if (record_save(&record_type, container->dir, name, &container->record) < 0)
		return fail_within("save the container in %s", container->root);
	return 0;
}

int store_save_config(const struct container *container)
{
	container->config->sandbox.format = OCI_SANDBOX_FORMAT;

	struct bytes text = json_encode(&oci_config_type, container->config, JSON_COMPACT);
	if (text.size > JSON_SIZE_MAX)
		return fail("the container's " CONFIG " would be larger than the limit of %d bytes", JSON_SIZE_MAX);
	if (file_replace(container->dir, CONFIG, text.data, text.size, 0600) < 0)
		return fail_within("save the container in %s", container->root);
	return 0;
}

struct oci_config *container_config(struct container *container)
{
	if (container->config)
		return container->config;

	struct oci_config *config = arena_new(struct oci_config);
	if (json_load(&oci_config_type, container->dir, CONFIG, config) < 0)
		return NULL;
	if (!config->process || !config->root)
		return fail_null("the saved config of container %s is damaged", container->id);

	oci_sandbox_upgrade(&config->sandbox);
	container->config = config;
	return config;
}

char *store_path(const struct container *container, const char *name)
{
	return path_join(path_join(container->root, container->id), name);
}

int store_open_seccomp_cache(const struct container *container)
{
	return dir_open_private(path_join(container->root, "@seccomp"));
}

int store_remove(const struct container *container)
{
	/* Usually these are the only files, which saves listing the directory. */
	unlinkat(container->dir, CONFIG, 0);
	unlinkat(container->dir, RECORD, 0);
	unlinkat(container->dir, CLAIM, 0);
	return rmdir(store_path(container, "")) == 0 ? 0 : tree_remove(AT_FDCWD, store_path(container, ""));
}
