/*
 * What a mount needs from the host: its source and its id map. In a user namespace, the process that builds the file
 * tree has less privilege than the runtime outside. The runtime then acts as its broker, and does these steps for it.
 */
#pragma once

#include "libocispec/config.h"

/* The host paths that a mount may name. */
enum mount_part {
	MOUNT_PART_SOURCE,
	MOUNT_PART_LAYER, /* the directory of x-layer= */
};

/* The requests to the runtime. Each names a mount by its index, so that no path crosses the channel. */
struct mount_broker {
	int (*open)(int channel, enum mount_part part, size_t index, int host_root);
	int (*map_ids)(int channel, size_t index, int mount);
	int (*watch)(int channel, size_t index, int written);
	int channel;
};

/* Opens a host path of the mount `index` with O_PATH. The broker is asked only if access is denied. */
int mounts_open_part(const struct mount_broker *broker, struct oci_mounts mounts, size_t index, enum mount_part part);

/* The runtime's answers. `host_root` is the host's "/" in the container's mount namespace. */
int mounts_broker_open(const struct oci_mount *mount, enum mount_part part, int host_root);
int mounts_broker_map(const struct oci_mount *mount, int detached, pid_t container);
