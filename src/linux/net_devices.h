/* The interfaces of a container's network namespace. */
#pragma once

#include "libocispec/config.h"

/*
 * Runs in the host's namespaces. Moves linux.netDevices into the namespace `netns_fd`, with their permanent global
 * addresses, and brings them up. Nothing moves unless every device exists and every new name is free.
 */
int net_devices_move(const struct oci_config *config, int netns_fd);

/* Brings up "lo" in this process's network namespace. */
int loopback_up(void);
