/*
 * A service outside the sandbox is reached through a read-only directory, /run/SERVICE, which holds the service's
 * sockets and the bridge. The bridge is a static program that connects its standard streams to one of those sockets.
 * The directory's source is the entry SERVICE of the container's state directory.
 */
#pragma once

#include "container/container.h"

/* For a rule: plans the mount of the directory, and a mount of the bridge under each of `names` in it. */
void bridge_add_mounts(struct oci_mounts *mounts, const char *service, struct strings names);

/* For STAGE_PREPARE: creates the directory, with a mount point for each of `names`. */
int bridge_create_directory(const struct container *container, const char *service, struct strings names);

/* Returns a listening socket in the directory, to which any user of the sandbox may connect. */
int bridge_listen(const struct container *container, const char *service, const char *name);
