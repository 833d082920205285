/* Making one detached mount of each kind. mounts.c then attaches it. */
#pragma once

#include "linux/mount/mounts.h"
#include "linux/mount/options.h"

/* One mount on its way from the config into the tree. */
struct mount_step {
	struct mounter *mounter;
	size_t index;
	const struct oci_mount *mount;
	struct mount_options options;
	int source, target;
	int upper;            /* of a scratch mount that is an overlay */
	bool covers_existing; /* the target was there before us */
};

bool mount_step_is_tmpfs(const struct mount_step *step);
bool mount_step_is_scratch(const struct mount_step *step);

/* Returns the new mount. The step's source, if it has one, and its target are open already. */
int mount_step_make(struct mount_step *step);
