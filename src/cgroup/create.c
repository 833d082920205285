/* Creates a cgroup, and puts the limits and device rules on it. */
#include "cgroup/private.h"
#include "linux/id_map.h"

/* A new v1 cpuset is empty and admits no process. Its parent may be empty too, if another start has just made it. */
static const char *inherit_cpuset(const char *path, const char *file)
{
	const char *parent = path_parent(path);
	const char *value = control_read(AT_FDCWD, path_join(parent, file));

	if (value && !*value)
		value = inherit_cpuset(parent, file);
	if (!value || file_set(AT_FDCWD, path_join(path, file), value) < 0)
		return NULL;
	return value;
}

static int fill_cpuset(const char *path, bool is_new)
{
	static const char *const files[] = { "cpuset.cpus", "cpuset.mems" };

	array_each (file, files) {
		bool is_empty = is_new || text_empty(control_read(AT_FDCWD, path_join(path, *file)));

		if (is_empty && !inherit_cpuset(path, *file))
			return -1;
	}
	return 0;
}

/* Parents are made as needed and never removed, since other containers share them. */
static int make_directory(const struct cgroup_dir *dir)
{
	bool is_new = mkdir(dir->path, 0755) == 0;

	if (!is_new && errno != EEXIST) {
		if (dir_create(dir->path, 0755) < 0)
			return -1;
		is_new = true;
	}
	return dir_has_controller(dir, "cpuset") ? fill_cpuset(dir->path, is_new) : 0;
}

static int make_directories(const struct cgroup *cgroup)
{
	const struct cgroup_dir *first = dir_main(cgroup);

	if (make_directory(first) < 0 || owner_claim(cgroup) < 0)
		return -1;
	list_each (dir, cgroup->dirs)
		if (dir != first && make_directory(dir) < 0)
			return -1;
	return 0;
}

static int restrict_devices(const struct cgroup *cgroup, const struct device_policy *policy)
{
	/* Only the host's root can set device rules. Other users' containers cannot reach more devices than the user.
	 */
	if (!we_are_host_root() || (policy->allow_by_default && policy->rules.count == 0))
		return 0;

	const struct cgroup_dir *dir = dir_for_file(cgroup, "devices.allow");
	if (!dir)
		dir = dir_main(cgroup);
	return dir_is_v2(dir) ? devices_apply_v2(dir->path, policy) : devices_apply_v1(dir->path, policy);
}

/* The spec lets a container manage its cgroup if it has a new cgroup namespace and mounts the hierarchy writable. */
static bool manages_own_cgroup(const struct oci_config *config)
{
	bool own_namespace = false, writable = false;

	list_each (namespace, config->linux.namespaces)
		if (streq(namespace->type, "cgroup"))
			own_namespace = text_empty(namespace->path);
	list_each (mount, config->mounts)
		if (streq(mount->destination, CGROUP_ROOT))
			writable = streq(mount->source, "cgroup") && !strings_contain(mount->options, "ro");
	return own_namespace && writable && config->process && cgroup_is_unified();
}

/* The kernel lists the files whose owner can manage sub-cgroups and still cannot lift the limits. */
static int delegate_to_container(const char *path, const struct oci_config *config)
{
	uint32_t user;

	if (!id_map_to_host(config->linux.uid_mappings, config->process->user.uid, &user) || user == geteuid())
		return 0;

	const char *listed = control_read(AT_FDCWD, "/sys/kernel/cgroup/delegate");
	if (!listed)
		return -1;

	struct strings files = strings_split(listed, "\n");
	list_push(&files, ".");
	list_each (file, files)
		if (chown(path_join(path, *file), user, (gid_t)-1) < 0 && errno != ENOENT)
			return fail_errno("give the cgroup %s to user %u", path, user);
	return 0;
}

/* `pid` is for systemd, which makes no scope without a process in it. */
static int build(struct cgroup *cgroup, const struct oci_config *config, struct oci_device_rules devices, pid_t pid)
{
	struct device_policy policy;
	struct settings settings;

	if (limits_of_config(config, &settings) < 0 || devices_fold(devices, &policy) < 0)
		return -1;
	if (cgroup->unit && systemd_start(cgroup, config->annotations, settings, &policy, pid) < 0)
		return -1;

	if (make_directories(cgroup) < 0 || settings_apply(cgroup, settings) < 0 ||
	    restrict_devices(cgroup, &policy) < 0)
		return -1;
	return manages_own_cgroup(config) ? delegate_to_container(cgroup->dirs.items->path, config) : 0;
}

int cgroup_create(struct cgroup *cgroup, const struct oci_config *config, struct oci_device_rules devices,
		  struct cgroup_entry *entry)
{
	*entry = (struct cgroup_entry){ .clone_into = -1 };
	if (cgroup->dirs.count == 0 || cgroup->unit)
		return 0;

	if (build(cgroup, config, devices, 0) < 0)
		return -1;
	return cgroup_open(cgroup, 0, (struct strings){ 0 }, entry);
}

int cgroup_admit(struct cgroup *cgroup, const struct oci_config *config, struct oci_device_rules devices, pid_t pid)
{
	if (!cgroup->unit)
		return 0;
	if (build(cgroup, config, devices, pid) < 0)
		return -1;

	/* systemd manages only some of v1's hierarchies, so we move the process into the rest ourselves. */
	list_each (dir, cgroup->dirs)
		if (!dir_is_v2(dir) &&
		    file_set(AT_FDCWD, path_join(dir->path, "cgroup.procs"), arena_printf("%d", pid)) < 0)
			return -1;
	return 0;
}

/*
 * Puts a new process into a cgroup. Writing a pid to cgroup.procs takes a lock that waits for an RCU grace period,
 * which can cost more than the rest of a start. So on v2 the process is cloned into the cgroup, and on v1 it moves its
 * own thread through the "tasks" file. Neither takes that lock.
 */

/* A container that manages its v2 cgroup moves its processes to sub-cgroups. An exec then joins the init's. */
static const char *follow_init(const struct cgroup_dir *dir, pid_t init)
{
	struct cgroup_dirs places;

	if (init <= 0 || !cgroup_is_unified() || host_hierarchies(init, &places) < 0 || places.count != 1)
		return dir->path;

	const char *path = path_clean(host_path("", places.items->path));
	return path_below(path, dir->path) ? path : dir->path;
}

/* Applies one "[CONTROLLER,...:]PATH" of exec's --cgroup to `paths`, which parallels the cgroup's directories. */
static int choose_below(const struct cgroup *cgroup, const char *request, const char **paths)
{
	const char *colon = strchr(request, ':'), *below = colon ? colon + 1 : request;
	struct strings controllers = strings_split(arena_copy(request, (size_t)(below - request)), ",:");

	if (cgroup->dirs.count == 0)
		return fail("--cgroup %s: the container has no cgroup", request);
	if (strings_contain(strings_split(below, "/"), ".."))
		return fail("--cgroup %s: bad sub cgroup path", request);

	for (size_t i = 0; i < cgroup->dirs.count && controllers.count == 0; i++)
		paths[i] = path_join(cgroup->dirs.items[i].path, below);
	list_each (controller, controllers) {
		const struct cgroup_dir *dir = dir_for_file(cgroup, *controller);

		if (!dir || dir_is_v2(dir))
			return fail("--cgroup %s: unknown controller %s", request, *controller);
		paths[dir - cgroup->dirs.items] = path_join(dir->path, below);
	}
	return 0;
}

static int open_entry(const struct cgroup_dir *dir, const char *path, struct cgroup_entry *entry)
{
	int fd = dir_is_v2(dir) ? open(path, O_PATH | O_DIRECTORY | O_CLOEXEC)
				: open(path_join(path, "tasks"), O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		return fail_errno("open the cgroup %s", path);
	if (dir_is_v2(dir))
		entry->clone_into = fd;
	else
		entry->tasks[entry->task_count++] = fd;
	return 0;
}

int cgroup_open(const struct cgroup *cgroup, pid_t init, struct strings below, struct cgroup_entry *entry)
{
	const char *paths[CGROUP_HIERARCHIES_MAX] = { 0 };

	*entry = (struct cgroup_entry){ .clone_into = -1 };
	if (cgroup->dirs.count > CGROUP_HIERARCHIES_MAX)
		return fail("the container's state names too many cgroups");
	list_each (request, below)
		if (choose_below(cgroup, *request, paths) < 0)
			return -1;

	list_each (dir, cgroup->dirs) {
		const char *chosen = paths[dir - cgroup->dirs.items];

		if (open_entry(dir, chosen ? chosen : follow_init(dir, init), entry) < 0) {
			cgroup_entry_close(entry);
			return -1;
		}
	}
	return 0;
}

int cgroup_enter(struct cgroup_entry *entry)
{
	int result = 0;

	for (size_t i = 0; i < entry->task_count && result == 0; i++)
		if (write(entry->tasks[i], "0", 1) < 0)
			result = fail_errno("enter the container's cgroup");
	cgroup_entry_close(entry);
	return result;
}

void cgroup_entry_close(struct cgroup_entry *entry)
{
	close_fd(&entry->clone_into);
	while (entry->task_count > 0)
		close_fd(&entry->tasks[--entry->task_count]);
}
