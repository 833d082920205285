#include "container/setup.h"

#include "container/channel.h"
#include "container/feature.h"
#include "container/hooks.h"
#include "container/workload.h"
#include "linux/credentials.h"
#include "linux/labels.h"
#include "linux/mount/devices.h"
#include "linux/mount/masks.h"
#include "linux/mount/rootfs.h"
#include "linux/net_devices.h"
#include "linux/scheduling.h"
#include "linux/terminal.h"

static int ask_runtime(int channel, enum mount_request request, size_t index, int fd, int *reply)
{
	static const enum channel_word words[] = {
		[MOUNT_OPEN_SOURCE] = CHANNEL_OPEN_SOURCE,
		[MOUNT_OPEN_LAYER] = CHANNEL_OPEN_LAYER,
		[MOUNT_MAP_IDS] = CHANNEL_MAP_IDS,
		[MOUNT_WATCH] = CHANNEL_WATCH,
	};

	return channel_request(channel, words[request], (uint32_t)index, fd, reply);
}

static int make_feature_mount(void *launch, const struct mounter *mounter, size_t index, int *detached)
{
	const struct feature *feature = feature_of_mount_type(mounter->mounts.items[index].type);

	if (!feature)
		return 0;
	*detached = feature->make_mount(launch, mounter, index);
	return *detached < 0 ? -1 : 1;
}

static int set_up_namespaces(const struct launch *launch)
{
	if ((launch->namespaces.created & CLONE_NEWNET) && loopback_up() < 0)
		return -1;
	if (namespaces_set_hostname(launch->config) < 0)
		return -1;
	return sysctl_apply(launch->config->linux.sysctl);
}

static int set_up_terminal(const struct launch *launch, const struct root *root)
{
	cleanup_fd int peer = -1;

	if (workload_open_session(launch, root->fd, &peer) < 0)
		return -1;
	return peer < 0 ? 0 : terminal_bind_console(root, peer);
}

static int create_working_directory(const struct launch *launch, const struct root *root)
{
	cleanup_fd int directory = root_path_create(root, launch->process->cwd, S_IFDIR);

	/* EACCES means that only the process's own user may go there, and that user will try later. */
	return directory < 0 && errno != EACCES ? fail_within("process.cwd") : 0;
}

static int run_creation_hooks(const struct launch *launch, int root)
{
	const struct oci_hooks *hooks = &launch->config->hooks;

	if ((hooks->prestart.count || hooks->create_runtime.count) &&
	    channel_request(launch->channel, CHANNEL_RUN_HOOKS, 0, -1, NULL) < 0)
		return -1;
	if (fchdir(root) < 0)
		return fail_errno("enter the container's root");
	return hooks_run(launch->container, HOOK_CREATE_CONTAINER, launch->pid);
}

static enum rootfs_entry root_entry_method(const struct launch *launch)
{
	if (!namespaces_own(&launch->namespaces, CLONE_NEWNS))
		return ROOTFS_CHROOT;
	return launch->create->no_pivot ? ROOTFS_MOVE : ROOTFS_PIVOT;
}

/* clang-format off */

/* OCI hooks expect the mounts in place and the old root still there. Masks come later, so that no hook can undo one. */
static int build_root(struct launch *launch, struct mounter *mounter)
{
	const struct oci_config *config = launch->config;
	const struct root *root = &mounter->root;

	if (mounts_apply(mounter) < 0)
		return -1;

	launch->root = root->fd;
	if (devices_create(root, config) < 0 ||
	    set_up_terminal(launch, root) < 0 ||
	    create_working_directory(launch, root) < 0 ||
	    run_creation_hooks(launch, root->fd) < 0 ||
	    mounts_make_read_only(mounter) < 0 ||
	    features_launch(STAGE_MOUNTED, launch) < 0 ||
	    masks_make_read_only(root->fd, config->linux.readonly_paths) < 0 ||
	    masks_hide(root->fd, config->linux.masked_paths, mounter->label) < 0 ||
	    features_launch(STAGE_MASKED, launch) < 0)
		return -1;

	return rootfs_enter(root->fd, config, root_entry_method(launch));
}

int setup_container(struct launch *launch)
{
	struct mounter mounter = {
		.root = { .fd = -1, .confined = launch->config->sandbox.confine },
		.mounts = launch->mounts,
		.label = labels_for_mounts(launch->config),
		.new_ipc = launch->namespaces.created & CLONE_NEWIPC,
		.broker = { ask_runtime, launch->channel },
		.make_custom = make_feature_mount,
		.context = launch,
	};

	umask(0);
	if (launch->container->record.cgroup.dirs.count)
		scheduling_use_any_cpu();

	/* The root is opened while we still have the caller's ids, which may be the only ones that reach it. */
	if (rootfs_open(&mounter, launch->config, root_entry_method(launch)) < 0 ||
	    (namespaces_own(&launch->namespaces, CLONE_NEWUSER) &&
	     credentials_for_setup(&launch->process->user) < 0) ||
	    set_up_namespaces(launch) < 0 ||
	    build_root(launch, &mounter) < 0)
		return -1;

	return workload_run(launch);
}

/* clang-format on */
