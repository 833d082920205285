/* Where a mount may go. A false /proc or /sys would catch what is meant for the kernel (CVE-2019-19921). */
#pragma once

#include "libocispec/config.h"
#include "linux/mount/root_path.h"

/*
 * Opens the mount's destination, creating it as `type` (S_IFDIR or S_IFREG) unless `traits` forbid that.
 * *existed tells whether it was there already.
 */
int mount_target_open(const struct root *root, const struct oci_mount *mount, unsigned traits, mode_t type,
		      bool *existed);

/* Checks that `detached` is fit for the mount's destination. */
int mount_target_accepts(const struct oci_mount *mount, int detached);

bool mount_target_is_root(const struct oci_mount *mount);
