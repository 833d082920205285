/* The mounts that guard a project, made in the container once all of its own are in place. */
#pragma once

#include "libocispec/guards.h"

/* `label` is SELinux's for new file systems, or NULL. A path that has gone meanwhile is left out. */
int cover_apply(int root, const struct oci_guards *guards, const char *label);
