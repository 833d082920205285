/* A container's root: cutting it off from the host's mounts, and moving into it. */
#pragma once

#include "linux/mount/mounts.h"

enum rootfs_entry {
	ROOTFS_PIVOT,
	ROOTFS_MOVE,   /* --no-pivot, for a host that runs from its initramfs */
	ROOTFS_CHROOT, /* with no mount namespace, where the mounts are the host's too */
};

/* Binds the first mount's source onto itself, and opens that as the mounter's root. */
int rootfs_open(struct mounter *mounter, const struct oci_config *config, enum rootfs_entry entry);

/* Makes `root` the process's root and working directory, with the mode and propagation that the config asks. */
int rootfs_enter(int root, const struct oci_config *config, enum rootfs_entry entry);
