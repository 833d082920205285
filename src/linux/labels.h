/* SELinux labels and AppArmor profiles. If the kernel refuses one, the container does not start. */
#pragma once

#include "libocispec/config.h"

/* The label for the container's new file systems, or NULL where SELinux is off. */
const char *labels_for_mounts(const struct oci_config *config);

/*
 * On a host without AppArmor, removes the process's profile from the config. A config that is run as written gets a
 * warning, as in other runtimes. A sandbox is refused, since it must not start with a protection missing.
 */
int labels_check(const struct oci_config *config, struct oci_process *process);

/*
 * Gives a directory of agent-runc's own, and all in it, an SELinux label that lets the container use a bind of it.
 * If `shared`, every container can use that label, as with an engine's ":z". Never call this on a user's files.
 */
int labels_relabel(const struct oci_config *config, const char *directory, bool shared);

/* Refuses a user's file or directory whose SELinux label would keep the container from using a bind of it. */
int labels_check_access(const struct oci_config *config, const char *path, mode_t type, bool writable);

/* Makes the next sockets that this process creates the container's to connect to, or its own again. */
int labels_set_for_sockets(const struct oci_config *config, bool for_container);

/* Labels the next keyring that this process creates. */
int labels_set_for_keyring(const struct oci_process *process);

/* Labels the next program that this process executes. */
int labels_set_for_exec(const struct oci_process *process);
