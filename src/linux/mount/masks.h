/* linux.readonlyPaths and linux.maskedPaths. A path that does not exist is skipped. */
#pragma once

#include "util/common.h"

int masks_make_read_only(int root, struct strings paths);

/* A masked directory is empty, and a masked file reads as empty. `label` is for SELinux, or NULL. */
int masks_hide(int root, struct strings paths, const char *label);

/*
 * Binds the root and all its mounts at `path`, for a file server to export. The paths in `hidden` are masked there. So
 * are /dev/pts, /sys and /proc, through which the server's client could write to the server's own memory.
 */
int masks_mirror_root(int root, const char *path, struct strings hidden);
