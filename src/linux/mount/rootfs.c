#include "linux/mount/rootfs.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include "linux/mount/call.h"
#include "util/cleanup.h"
#include "util/fail.h"

static const struct mount_propagation receive_only = { MS_SLAVE, true }, apart = { MS_PRIVATE, true };

/* What the container's mounts have in common with the host's. Nothing flows out unless "shared" is asked. */
static struct mount_propagation link_to_host(const struct oci_config *config)
{
	struct mount_propagation asked;

	if (!mount_propagation_parse(config->linux.rootfs_propagation, &asked) || asked.kind == MS_UNBINDABLE)
		return receive_only;
	return (struct mount_propagation){ asked.kind, true };
}

/* Keeps the bind of the root from showing on the host. Only the top of a mount accepts the change. */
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

/* Mounts that come with the root would stay writable when it is made read-only. */
static int make_submounts_read_only(int root)
{
	struct statvfs status;

	if (fstatvfs(root, &status) < 0 || mount_make_read_only(root, true) < 0)
		return -1;
	if (status.f_flag & ST_RDONLY)
		return 0;
	return mount_change(root, (struct mount_attributes){ .clear = MOUNT_ATTR_RDONLY }, false);
}

int rootfs_open(struct mounter *mounter, const struct oci_config *config, enum rootfs_entry entry)
{
	struct mount_propagation link = link_to_host(config);
	bool own_namespace = entry != ROOTFS_CHROOT;

	cleanup_fd int host = open("/", O_PATH | O_CLOEXEC);
	if (host < 0 || (own_namespace && mount_propagate(host, link) < 0))
		return fail_errno("part the container's mounts from the host's");

	cleanup_fd int directory = mounts_open_source(mounter, 0);
	if (directory < 0)
		return fail_within("root.path");

	int root = mounter->root.fd = mount_clone(directory, true);
	if (root < 0 || (own_namespace && link.kind == MS_SHARED && unshare_containing_mount(directory) < 0) ||
	    mount_propagate(root, link.kind == MS_SHARED ? apart : receive_only) < 0 ||
	    (config->sandbox.confine && config->root->readonly && make_submounts_read_only(root) < 0) ||
	    mount_attach(root, directory) < 0)
		return fail_errno("bind the root %s", config->root->path);
	return root_owns(&mounter->root, root);
}

/* With both arguments ".", the old root lands on top of the new one, and needs no directory there. */
static int pivot(int root)
{
	cleanup_fd int old = open("/", O_PATH | O_CLOEXEC);

	if (old < 0 || syscall(SYS_pivot_root, ".", ".") < 0)
		return -1;

	/* Or unmounting the old root would take shared mounts away from the host. */
	if (mount_propagate(old, receive_only) < 0 || umount2(".", MNT_DETACH) < 0)
		return -1;
	return fchdir(root);
}

/* The host's procfs and sysfs stay in the namespace, and would let a nested one mount them unmasked. */
static int move_over_host(int root)
{
	static const char *const revealing[] = { "/proc", "/sys" };

	cleanup_fd int host = open("/", O_PATH | O_CLOEXEC);
	if (host < 0)
		return -1;

	array_each (path, revealing) {
		cleanup_fd int mount = open(*path, O_PATH | O_CLOEXEC);

		/* EINVAL: it is no mount, or a user namespace has locked it. */
		if ((mount_propagate(mount, receive_only) < 0 || umount2(*path, MNT_DETACH) < 0) && errno != EINVAL)
			return -1;
	}
	return mount_attach(root, host) < 0 ? -1 : chroot(".");
}

int rootfs_enter(int root, const struct oci_config *config, enum rootfs_entry entry)
{
	struct mount_propagation propagation;

	if (fchdir(root) < 0 || (entry == ROOTFS_PIVOT  ? pivot(root)
				 : entry == ROOTFS_MOVE ? move_over_host(root)
							: chroot(".")) < 0)
		return fail_errno("enter the container's root");

	if (config->root->readonly && mount_make_read_only(root, false) < 0)
		return fail_errno("make the root read-only");
	if (mount_propagation_parse(config->linux.rootfs_propagation, &propagation) &&
	    mount_propagate(root, propagation) < 0)
		return fail_errno("set the root's propagation");
	return 0;
}

int rootfs_mount_id(const char *path, uint64_t *id)
{
	struct statx status;

	if (statx(AT_FDCWD, path, 0, STATX_MNT_ID, &status) < 0)
		return fail_errno("inspect %s", path);
	*id = status.stx_mnt_id;
	return 0;
}
