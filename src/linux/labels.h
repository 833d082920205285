/* SELinux and AppArmor. A label that the kernel refuses is a failure. */
#pragma once

#include "libocispec/config.h"

/* The label for the container's new file systems, or NULL where SELinux is off. */
const char *labels_for_mounts(const struct oci_config *config);

/*
 * On a host without AppArmor, takes the process's profile away. As in other runtimes that is a warning
 * for a config run as written, but a sandbox does not start with a wall missing.
 */
int labels_check(const struct oci_config *config, struct oci_process *process);

/* Labels the next keyring that this process creates. */
int labels_set_for_keyring(const struct oci_process *process);

/* Labels the next program that this process executes. */
int labels_set_for_exec(const struct oci_process *process);
