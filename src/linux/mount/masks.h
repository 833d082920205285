/* linux.readonlyPaths and linux.maskedPaths. A path that does not exist needs neither. */
#pragma once

#include "util/list.h"

int masks_make_read_only(int root, struct strings paths);

/* A masked directory is empty, and a masked file reads as empty. `label` is for SELinux, or NULL. */
int masks_hide(int root, struct strings paths, const char *label);

/*
 * Shows the root again at `path`, with all its mounts, and with /dev/pts, /proc and /sys empty as well as
 * `hidden`. A file server can export that. Through /proc its client could write the server's own memory.
 */
int masks_mirror_root(int root, const char *path, struct strings hidden);
