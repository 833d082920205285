/* linux.readonlyPaths and linux.maskedPaths. A path that does not exist needs neither. */
#pragma once

#include "util/list.h"

int masks_make_read_only(int root, struct strings paths);

/* A masked directory is empty, and a masked file reads as empty. `label` is for SELinux, or NULL. */
int masks_hide(int root, struct strings paths, const char *label);
