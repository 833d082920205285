/* The host's mount table, read once. */
#pragma once

#include "util/common.h"

/* Lists the mount points below `path`. */
int host_mounts_below(const char *path, struct strings *below);

/*
 * A bind mount gives a file a second name, which resolving links does not reveal. If the real path `path` is a mount
 * point, this lists the paths at which the host's other mounts would show the same file.
 */
int host_mounts_aliases(const char *path, struct strings *aliases);
