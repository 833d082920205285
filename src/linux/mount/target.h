/* Where a mount may go. A false /proc or /sys would catch writes that are meant for the kernel (CVE-2019-19921). */
#pragma once

#include "libocispec/config.h"
#include "linux/mount/root_path.h"

/*
 * Opens the mount's destination. A missing one is created as `type`, which is S_IFDIR or S_IFREG. *existed tells
 * whether the destination was there already. `traits` are those of the mount's options.
 */
int mount_target_open(const struct root *root, const struct oci_mount *mount, unsigned traits, mode_t type,
		      bool *existed);

/* Refuses anything but a procfs at /proc. */
int mount_target_accepts(const struct oci_mount *mount, int detached);

bool mount_target_is_root(const struct oci_mount *mount);
