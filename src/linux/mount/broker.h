/*
 * What a mount needs from the host: its source and its id map. In a user namespace, the process that builds the file
 * tree has less privilege than the runtime outside. The runtime then acts as its broker, and does these steps for it.
 */
#pragma once

#include "libocispec/config.h"

enum mount_request {
	MOUNT_OPEN_SOURCE,
	MOUNT_OPEN_LAYER, /* the directory of x-layer= */
	MOUNT_MAP_IDS,
	MOUNT_WATCH,
};

/* A request carries one descriptor, and names a mount by its index, so that no path crosses the channel. */
struct mount_broker {
	int (*ask)(int channel, enum mount_request request, size_t index, int fd, int *reply);
	int channel;
};

/* Opens a host path of the mount `index` with O_PATH. The broker is asked only if access is denied. */
int mounts_open_part(const struct mount_broker *broker, struct oci_mounts mounts, size_t index,
		     enum mount_request part);

/* The runtime's answers. `host_root` is the host's "/" in the container's mount namespace. */
int mounts_broker_open(const struct oci_mount *mount, enum mount_request part, int host_root);
int mounts_broker_map(const struct oci_mount *mount, int detached, pid_t container);
