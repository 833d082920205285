/*
 * Builds a container's file tree. Each mount is made detached, is given its flags, and is then moved onto a descriptor
 * that the kernel resolved inside the container's root.
 *
 * The adversary is whoever shapes that root: the image, or a running container that shares a volume. Links there must
 * not lead a mount or a new file onto the host (root_path.h), nor put a false /proc in the runtime's way (target.h).
 * So a destination is resolved once and then used only by its descriptor, and no option is parsed a second time.
 */
#pragma once

#include "libocispec/config.h"
#include "linux/mount/broker.h"
#include "linux/mount/root_path.h"

struct mounter {
	struct root root;
	struct oci_mounts mounts; /* the first is the root */
	const char *label;        /* the SELinux label for new file systems, or NULL */
	bool new_ipc;             /* the ipc namespace is new, so its message queues are ours to label */
	struct mount_broker broker;

	/* Makes mount `index` if the caller defines its type. Returns 1 with the detached mount, 0 if not, or -1. */
	int (*make_custom)(void *context, const struct mounter *mounter, size_t index, int *detached);
	void *context;

	/* These mounts stay writable until their mount points and devices have been created. */
	struct LIST(int) read_only_later;

	/* Under a confined root: each destination that a link led elsewhere, and the place that it led to. */
	struct json_map linked;
};

/* Opens the source of the mount `index` on the host, with O_PATH. */
int mounts_open_source(const struct mounter *mounter, size_t index);

/* Makes all mounts but the first, in order. rootfs_open has opened the root already. */
int mounts_apply(struct mounter *mounter);

/* Makes read-only the mounts that had to be filled first. Nothing can be created in them afterwards. */
int mounts_make_read_only(struct mounter *mounter);
