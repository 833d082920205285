#include "linux/mount/rootfs.h"

#include <sys/syscall.h>

#include "linux/mount/call.h"

static const struct mount_propagation receive_only = { MS_SLAVE, true }, no_propagation = { MS_PRIVATE, true };

/* How mounts propagate between host and container. None reaches the host unless the config says "shared". */
static struct mount_propagation link_to_host(const struct oci_config *config)
{
	struct mount_propagation asked;

	if (!mount_propagation_parse(config->linux.rootfs_propagation, &asked) || asked.kind == MS_UNBINDABLE)
		return receive_only;
	return (struct mount_propagation){ asked.kind, true };
}

/* Keeps the bind of the root from showing on the host. Propagation is set at the top of a mount. */
static int unshare_containing_mount(int directory)
{
	cleanup_fd int at = fcntl(directory, F_DUPFD_CLOEXEC, 0);
	struct statx status;

	for (int depth = 0; at >= 0 && depth < PATH_MAX; depth++) {
		if (statx(at, "", AT_EMPTY_PATH, 0, &status) < 0)
			break;
		if (status.stx_attributes & STATX_ATTR_MOUNT_ROOT)
			return mount_propagate(at, (struct mount_propagation){ MS_SLAVE, false });

		cleanup_fd int child = at;
		at = openat(child, "..", O_PATH | O_CLOEXEC);
	}
	return -1;
}

/* A read-only root in a sandbox must not bring writable mounts along. The root itself still needs mount points. */
static int bind_root(int directory, const struct oci_config *config, bool shared)
{
	cleanup_fd int root = mount_clone(directory, true);

	if (root < 0 || mount_propagate(root, shared ? no_propagation : receive_only) < 0)
		return -1;
	if (config->sandbox.confine && config->root->readonly && mount_make_submounts_read_only(root) < 0)
		return -1;
	if (mount_attach(root, directory) < 0)
		return -1;
	return take_fd(&root);
}

int rootfs_open(struct mounter *mounter, const struct oci_config *config, enum rootfs_entry entry)
{
	struct mount_propagation link = link_to_host(config);
	bool own_namespace = entry != ROOTFS_CHROOT;

	cleanup_fd int host = open("/", O_PATH | O_CLOEXEC);
	if (host < 0 || (own_namespace && mount_propagate(host, link) < 0))
		return fail_errno("set the propagation of the host's mounts");

	cleanup_fd int directory = mounts_open_source(mounter, 0);
	if (directory < 0)
		return fail_within("root.path");

	bool shared = link.kind == MS_SHARED;
	if (own_namespace && shared && unshare_containing_mount(directory) < 0)
		return fail_errno("stop sharing the mount that holds the root %s", config->root->path);

	mounter->root.fd = bind_root(directory, config, shared);
	if (mounter->root.fd < 0)
		return fail_errno("bind the root %s", config->root->path);
	return root_add_own_mount(&mounter->root, mounter->root.fd);
}

/* With both arguments ".", the old root lands on top of the new one, and needs no directory there. */
static int pivot(int root)
{
	cleanup_fd int old = open("/", O_PATH | O_CLOEXEC);

	if (old < 0 || syscall(SYS_pivot_root, ".", ".") < 0)
		return -1;

	/* Without this, unmounting the old root would unmount its shared mounts on the host too. */
	if (mount_propagate(old, receive_only) < 0 || umount2(".", MNT_DETACH) < 0)
		return -1;
	return fchdir(root);
}

/*
 * Without pivot_root the host's mounts stay in the namespace. Its procfs and sysfs are unmounted first, because the
 * kernel lets a nested user namespace mount those afresh, with no masks, as long as one is fully visible.
 */
static int move_over_host(int root)
{
	static const char *const revealing[] = { "/proc", "/sys" };

	cleanup_fd int host = open("/", O_PATH | O_CLOEXEC);
	if (host < 0)
		return -1;

	array_each (path, revealing) {
		cleanup_fd int mount = open(*path, O_PATH | O_CLOEXEC);

		/* EINVAL means that nothing is mounted there, or that a user namespace has locked the mount. */
		if ((mount_propagate(mount, receive_only) < 0 || umount2(*path, MNT_DETACH) < 0) && errno != EINVAL)
			return -1;
	}
	if (mount_attach(root, host) < 0)
		return -1;
	return chroot(".");
}

static int change_root(int root, enum rootfs_entry entry)
{
	if (fchdir(root) < 0)
		return -1;
	if (entry == ROOTFS_PIVOT)
		return pivot(root);
	if (entry == ROOTFS_MOVE)
		return move_over_host(root);
	return chroot(".");
}

int rootfs_enter(int root, const struct oci_config *config, enum rootfs_entry entry)
{
	struct mount_propagation propagation;

	if (change_root(root, entry) < 0)
		return fail_errno("enter the container's root");

	if (config->root->readonly && mount_make_read_only(root, false) < 0)
		return fail_errno("make the root read-only");
	if (mount_propagation_parse(config->linux.rootfs_propagation, &propagation) &&
	    mount_propagate(root, propagation) < 0)
		return fail_errno("set the root's propagation");
	return 0;
}
