/* No egress: nftables rules inside a container's own network namespace. */
#pragma once

#include <sys/types.h>

#include "libocispec/config.h"

/* Rules on their way into the kernel. */
struct firewall {
	int result; /* a socket on which the loader reports, or -1 */
};

/*
 * If sandbox.firewall asks for it, starts loading the rules into the network namespace of the process
 * `pid`, which must be open to inspection meanwhile, and returns at once. That namespace is never the host's,
 * nor one in which another runtime's container lives, nor one of containers that are kept outside `root`.
 * The loader is a child that nobody need wait for.
 */
int firewall_begin(struct firewall *firewall, const struct oci_config *config, const char *root, pid_t pid);

/* Returns 0 once the rules are in force, or if none were asked for. */
int firewall_wait(struct firewall *firewall);

/* For a running container that may have had nothing allowed: leads its connections to the gateway. */
int firewall_add_redirects(int network, const char *root, const struct oci_gateway *gateway);
