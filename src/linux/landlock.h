/* Landlock: a second wall around the container's files, behind its mounts. */
#pragma once

#include "libocispec/sandbox.h"

/*
 * Runs in the container, after the pivot and with no_new_privs set. From then on this process and its
 * children reach only the given paths and their standard streams, and can mount nothing, not even in a
 * nested namespace. A missing path is left out. Does nothing for NULL, or if the kernel lacks Landlock.
 */
int landlock_restrict(const struct oci_landlock *paths);

/* Of the kernel's interface, or -1 with errno set. */
long landlock_version(void);
