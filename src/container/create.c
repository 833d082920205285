/* Create and run: the runtime's side of a start, as a list of its steps. */
#include <sys/socket.h>

#include "container/channel.h"
#include "container/delete.h"
#include "container/feature.h"
#include "container/foreground.h"
#include "container/hooks.h"
#include "container/launch.h"
#include "container/service.h"
#include "container/setup.h"
#include "container/spawn.h"
#include "container/store.h"
#include "container/validate.h"
#include "linux/id_map.h"
#include "linux/mount/call.h"
#include "linux/mount/devices.h"
#include "linux/mount/options.h"
#include "linux/net_devices.h"
#include "linux/procfs.h"
#include "util/clock.h"
#include "util/message.h"

/* The mounts as the child makes them: the root first, host paths absolute, and cgroup mounts spelled out. */

static struct oci_mount with_option(struct oci_mount mount, const char *option)
{
	struct strings options = { 0 };

	list_append(&options, mount.options);
	list_push(&options, option);
	mount.options = options;
	return mount;
}

static struct oci_mount as_bind(const struct oci_mount *mount, const char *source, const char *destination)
{
	return (struct oci_mount){
		.destination = destination, .type = "bind", .source = source, .options = mount->options
	};
}

/* In a user namespace, cgroup2 can be mounted only in a new cgroup namespace. Otherwise it is bound from the host. */
static void add_unified(struct oci_mounts *plan, const struct launch *launch, struct oci_mount mount)
{
	const struct cgroup *cgroup = &launch->container->record.cgroup;
	bool unprivileged = namespaces_own(&launch->namespaces, CLONE_NEWUSER) || id_map_in_user_namespace();

	mount.type = "cgroup2";
	if (unprivileged && !(launch->namespaces.created & CLONE_NEWCGROUP))
		mount = as_bind(&mount, cgroup->dirs.count ? cgroup->dirs.items[0].path : "/sys/fs/cgroup",
				mount.destination);
	list_push(plan, mount);
}

/* Mounts cgroup v1 in the host's layout, but shows only the container's own cgroup of each hierarchy. */
static void add_hierarchies(struct oci_mounts *plan, const struct cgroup *cgroup, const struct oci_mount *mount)
{
	struct oci_mount holder = { mount->destination, "tmpfs", "tmpfs", .options = mount->options };

	list_push(plan, with_option(holder, "mode=755"));
	list_each (dir, cgroup->dirs) {
		list_push(plan, as_bind(mount, dir->path, path_join(mount->destination, dir->name)));
		if (!strchr(dir->name, ','))
			continue;

		struct strings controllers = strings_split(dir->name, ",");
		list_each (controller, controllers)
			list_push(plan, (struct oci_mount){ .destination = path_join(mount->destination, *controller),
							    .type = "symlink",
							    .source = dir->name });
	}
}

static struct oci_mounts mount_plan(const struct launch *launch)
{
	const struct container_record *record = &launch->container->record;
	struct oci_mounts plan = { 0 };

	list_push(&plan, (struct oci_mount){ .destination = "/", .type = "bind", .source = record->rootfs });
	list_each (asked, launch->config->mounts) {
		struct oci_mount mount = *asked;
		bool bind = mount_is_bind(&mount);

		if (bind && mount.source && mount.source[0] != '/')
			mount.source = path_join(record->bundle, mount.source);

		if (!bind && streq(mount.type, MOUNT_TYPE_STATE))
			list_push(&plan,
				  as_bind(&mount, store_path(launch->container, mount.source), mount.destination));
		else if (bind || !streq(mount.type, "cgroup"))
			list_push(&plan, mount);
		else if (cgroup_is_unified())
			add_unified(&plan, launch, mount);
		else
			add_hierarchies(&plan, &record->cgroup, &mount);
	}
	return plan;
}

/* A root that is mounted over the state root would hide the sources of "state" mounts, so it moves aside. */
static const char *rootfs_path(const struct launch *launch)
{
	const char *path = launch->config->root->path;

	if (path[0] != '/')
		return path_join(launch->create->bundle, path);
	if (!streq(path, launch->container->root))
		return path;

	list_each (mount, launch->config->mounts) {
		if (streq(mount->type, MOUNT_TYPE_STATE)) {
			path = store_path(launch->container, "root");
			return dir_create(path, 0755) < 0 ? NULL : path;
		}
	}
	return path;
}

/* Records everything that the start will make on the host, before any of it exists, so that delete can find it. */
static int write_record(const struct launch *launch)
{
	const struct oci_config *config = launch->config;
	const struct create_options *options = launch->create;
	struct container_record record = {
		.bundle = options->bundle,
		.rootfs = rootfs_path(launch),
		.created = clock_timestamp(),
		.annotations = config->annotations,
		.no_keyring = options->no_new_keyring,
	};

	if (!record.rootfs ||
	    cgroup_plan(&record.cgroup, config, store_path(launch->container, ""), options->cgroup_driver) < 0 ||
	    rdt_plan(&record.rdt, config->linux.intel_rdt, options->id) < 0)
		return -1;

	record.covered_mount.set = !namespaces_own(&launch->namespaces, CLONE_NEWNS);
	if (record.covered_mount.set && mount_id(AT_FDCWD, record.rootfs, &record.covered_mount.value) < 0)
		return fail_errno("inspect %s", record.rootfs);

	launch->container->record = record;
	return store_save(launch->container);
}

static int move_net_devices(const struct launch *launch)
{
	if (launch->config->linux.net_devices.count == 0)
		return 0;

	cleanup_fd int namespace = procfs_open_link(launch->pid, "ns/net", O_RDONLY);
	if (namespace < 0)
		return -1;
	return net_devices_move(launch->config, namespace);
}

/* clang-format off */

/* Does what only the runtime can do for the new process, which waits meanwhile, and then releases the process. */
static int admit(struct launch *launch, struct oci_device_rules devices)
{
	const struct oci_linux *linux = &launch->config->linux;
	struct container *container = launch->container;

	if (((launch->namespaces.created & CLONE_NEWUSER) &&
	     id_map_write(launch->pid, linux->uid_mappings, linux->gid_mappings) < 0) ||
	    features_launch(STAGE_SPAWNED, launch) < 0 ||
	    cgroup_admit(&container->record.cgroup, launch->config, devices, launch->pid) < 0 ||
	    rdt_admit(linux->intel_rdt, container->id, launch->pid) < 0 ||
	    move_net_devices(launch) < 0)
		return -1;
	return spawn_release(launch);
}

/* Builds the container, and leaves its process waiting for START. */
static int build(struct launch *launch)
{
	struct container *container = launch->container;
	struct oci_device_rules devices = devices_rules(launch->config);

	if (service_adopt(launch) < 0 ||
	    launch_prepare(launch) < 0 ||
	    write_record(launch) < 0 ||
	    features_launch(STAGE_PREPARE, launch) < 0 ||
	    cgroup_create(&container->record.cgroup, launch->config, devices, &launch->cgroup_entry) < 0 ||
	    rdt_create(launch->config->linux.intel_rdt, container->id) < 0)
		return -1;

	launch->mounts = mount_plan(launch);
	if (spawn_child(launch, setup_container) < 0 ||
	    admit(launch, devices) < 0 ||
	    store_save_config(container) < 0 ||
	    features_launch(STAGE_BUILDING, launch) < 0 ||
	    procfs_start_time(launch->pid, &container->record.start_time) < 0 ||
	    launch_set_up(launch) < 0)
		return -1;
	return features_launch(STAGE_READY, launch);
}

/* clang-format on */

static int publish(struct launch *launch)
{
	launch->container->record.pid = launch->pid;
	if (store_save(launch->container) < 0 || features_launch(STAGE_PUBLISHED, launch) < 0)
		return -1;
	return launch_announce(launch);
}

static int leave_waiting(struct launch *launch)
{
	cleanup_fd int start_socket = message_bind(launch->container->dir, STORE_START_SOCKET, SOCK_SEQPACKET);
	if (start_socket < 0 || listen(start_socket, 1) < 0)
		return fail_errno("create %s", store_path(launch->container, STORE_START_SOCKET));

	if (publish(launch) < 0)
		return -1;
	return channel_send(launch->channel, CHANNEL_WAIT, 0, start_socket);
}

static int run_to_end(struct launch *launch)
{
	struct foreground foreground;
	struct service service;

	if (publish(launch) < 0 || service_listen(&service, launch->container) < 0)
		return -1;

	/*
	 * An ordinary user can enter only a process that has executed, so a command that joins may need to wait for
	 * that.
	 */
	if (!launch->config->sandbox.launch.locked_until_started)
		store_unlock(launch->container);

	bool attached = !launch->options->detach;
	if (attached && foreground_begin(&foreground, launch, &service) < 0)
		return -1;

	int code = launch_start(launch);
	store_unlock(launch->container);
	if (code == 0)
		code = hooks_run(launch->container, HOOK_POSTSTART, launch->pid);
	if (code == 0)
		code = attached ? foreground_wait(&foreground) : service_wait_ready(&service, launch->pidfd);
	if (attached)
		foreground_end(&foreground);
	return code;
}

/* Removes a container whose launch failed. The launch's failure is reported, and any later one is a warning. */
static int undo(struct launch *launch)
{
	const char *cause = arena_strdup(fail_message());
	int cause_errno = errno;

	launch_abort(launch);
	launch->container->never_spawned = launch->pid <= 0;
	if (store_lock(launch->container) == 0 && delete_remains(launch->container) < 0)
		warning("%s", fail_message());

	errno = cause_errno;
	return fail("%s", cause);
}

static int launch_container(struct oci_config *config, const struct create_options *options,
			    int (*finish)(struct launch *launch))
{
	struct namespaces namespaces;
	struct container container;

	if (namespaces_open(&namespaces, config) < 0 || validate_config(config, &namespaces) < 0 ||
	    store_create(&container, options->root, options->id) < 0)
		return -1;

	/* The spec allows a container with no process. Such a container fails when it is started. */
	if (!config->process)
		config->process = arena_copy(&(struct oci_process){ .cwd = "/" }, sizeof(*config->process));

	container.config = config;
	struct launch launch = launch_new(&container, config->process, &options->process);
	launch.create = options;
	launch.namespaces = namespaces;

	if (build(&launch) < 0)
		return undo(&launch);

	int code = finish(&launch);
	if (code < 0)
		return undo(&launch);

	container.exit_code = (opt_i32){ code, true };
	if (!options->process.detach && features_launch(STAGE_EXITED, &launch) < 0)
		return undo(&launch);

	/* If the lock cannot be taken, another command is deleting the container or has done so. */
	if (!options->process.detach && !options->keep && store_lock(&container) == 0 && delete_remains(&container) < 0)
		warning("%s", fail_message());
	container_close(&container);
	return container.exit_code.value;
}

int container_create(struct oci_config *config, const struct create_options *options)
{
	struct create_options detached = *options;

	detached.process.detach = true;
	return launch_container(config, &detached, leave_waiting);
}

int container_run(struct oci_config *config, const struct create_options *options)
{
	int code = launch_container(config, options, run_to_end);

	return code < 0 && (errno == EPERM || errno == EACCES) ? CONTAINER_DENIED : code;
}
