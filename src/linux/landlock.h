/* Landlock limits the files that a container can reach, in case its mounts expose more than they should. */
#pragma once

#include "libocispec/sandbox.h"

/*
 * Runs in the container, after the pivot and with no_new_privs set. From then on this process and its
 * children reach only the given paths and their standard streams, and can mount nothing, not even in a
 * nested namespace. A missing path is left out. Does nothing for NULL, or if the kernel lacks Landlock.
 */
int landlock_restrict(const struct oci_landlock *paths);

/* Returns the kernel's Landlock ABI version, or -1 with errno set. */
long landlock_version(void);
