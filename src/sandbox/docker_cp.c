/*
 * `docker cp` reads and writes the container's root as the host sees it, where there is no scratch space. So each
 * scratch mount is attached there too. The container's own mounts do not change.
 */
#include <sched.h>

#include "container/store.h"
#include "linux/mount/call.h"
#include "linux/mount/root_path.h"
#include "linux/procfs.h"
#include "sandbox/features.h"
#include "util/child.h"
#include "util/cleanup.h"
#include "util/text.h"

static int open_on_host(const struct oci_config *config, const char *path)
{
	cleanup_fd int root = open(config->root->path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (root < 0)
		return -1;
	return root_path_open_plain(root, path, O_PATH | O_DIRECTORY);
}

/* A mount can be cloned only in its own namespace, and attached only in the current one. */
static int attach_one(const struct launch *launch, int host, const char *path)
{
	cleanup_fd int target = open_on_host(launch->config, path);
	if (target < 0)
		return 0;
	if (setns(launch->pidfd, CLONE_NEWNS) < 0)
		return fail_errno("enter the container's mount namespace");

	cleanup_fd int root = open("/", O_PATH | O_CLOEXEC);
	cleanup_fd int scratch = root_path_open_plain(root, path, O_PATH | O_DIRECTORY);
	cleanup_fd int clone = mount_clone(scratch, false);
	if (clone < 0 || setns(host, CLONE_NEWNS) < 0 || mount_attach(clone, target) < 0)
		return fail_errno("mount %s on the host", path);
	return 0;
}

static int attach_all(void *context)
{
	const struct launch *launch = context;

	cleanup_fd int host = procfs_open_link(getpid(), "ns/mnt", O_RDONLY);
	if (host < 0)
		return -1;
	list_each (path, launch->config->sandbox.shown_on_host)
		if (attach_one(launch, host, *path) < 0)
			return -1;
	return 0;
}

static int show_scratch(struct launch *launch)
{
	if (launch->config->sandbox.shown_on_host.count && child_call("the mounter", attach_all, launch) < 0)
		warning("\"docker cp\" will not reach scratch space: %s", fail_message());
	return 0;
}

/* Unmounting fails harmlessly where nothing was attached. */
static void hide_scratch(const struct container *container)
{
	if (!container->config)
		return;
	list_each (path, container->config->sandbox.shown_on_host) {
		cleanup_fd int scratch = open_on_host(container->config, *path);

		if (scratch >= 0)
			umount2(arena_printf("/proc/self/fd/%d", scratch), MNT_DETACH);
	}
}

const struct feature docker_cp_feature = {
	.launch[STAGE_READY] = show_scratch,
	.teardown[TEARDOWN_ENDED] = hide_scratch,
};
