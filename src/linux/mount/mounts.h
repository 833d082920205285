/*
 * Builds a container's file tree. There is one way to do it: each mount is made detached, given its
 * attributes, and then moved onto a descriptor that was resolved inside the root.
 */
#pragma once

#include "libocispec/config.h"
#include "linux/mount/root_path.h"

/* The host paths that a mount may name. */
enum mount_part {
	MOUNT_PART_SOURCE,
	MOUNT_PART_LAYER,
};

/*
 * Inside a user namespace the process that mounts has less privilege than the runtime outside, and asks
 * it for a few things. A mount is named by its index. The runtime answers with the functions below.
 */
struct mount_broker {
	int (*open)(int channel, enum mount_part part, size_t index, int host_root);
	int (*map_ids)(int channel, size_t index, int mount);
	int (*watch)(int channel, size_t index, int written);
	int channel;
};

struct mounter {
	struct root root;
	struct oci_mounts mounts; /* the first is the root */
	const char *label;        /* SELinux's, for new file systems, or NULL */
	bool new_ipc;             /* so its message queues are the container's own to label */
	struct mount_broker broker;

	/* Makes mount `index` if the caller defines its type. Returns 1 with the detached mount, 0 if not, or -1. */
	int (*make_custom)(void *context, const struct mounter *mounter, size_t index, int *detached);
	void *context;

	/* Read-only tmpfs mounts stay writable until they are filled. */
	struct LIST(int) to_seal;

	/* Under a guarded root: each destination that a link led elsewhere, and where to. */
	struct json_map linked;
};

/* Opens a host path of mount `index` with O_PATH. */
int mounts_open_part(const struct mounter *mounter, enum mount_part part, size_t index);
int mounts_open_source(const struct mounter *mounter, size_t index);

/* Makes all mounts but the first, in order. The root is open already. */
int mounts_apply(struct mounter *mounter);

/* Once nothing more is to be created, makes read-only what had to wait. */
int mounts_seal(struct mounter *mounter);

/* The broker's side. `host_root` is the host's "/" in the container's mount namespace. */
int mounts_broker_open(const struct oci_mount *mount, enum mount_part part, int host_root);
int mounts_broker_map(const struct oci_mount *mount, int detached, pid_t container);
