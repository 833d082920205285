/*
 * The firewall is a table of nftables rules inside a container's own network namespace; the host's rules are never
 * touched. It refuses all that is opened from inside, and redirects DNS and TCP to the gateway if something is
 * allowed. The workload lacks CAP_NET_ADMIN and CAP_NET_RAW, so it can neither change the rules nor set the packet
 * mark by which the gateway passes them. It can still forge an IPv6 source address, or send through a tun device or
 * a nested namespace, and rules.c has a rule against each of those.
 */
#pragma once

#include "libocispec/config.h"

/* A firewall whose rules are being loaded. */
struct firewall {
	int result; /* a socket on which the loader reports, or -1 */
};

/*
 * If sandbox.firewall asks for it, starts loading the rules into the network namespace of the process
 * `pid`, which must be open to inspection meanwhile, and returns at once. That namespace is never the host's,
 * nor one in which another runtime's container lives, nor one of containers whose state is outside `root`.
 * The loader is a child that nobody need wait for.
 */
int firewall_begin(struct firewall *firewall, const struct oci_config *config, const char *root, pid_t pid);

/* Returns 0 once the rules are in force, or if none were asked for. */
int firewall_wait(struct firewall *firewall);

/* Redirects a running container's connections to the gateway, if that is not done already. */
int firewall_add_redirects(int network, const char *root, const struct oci_gateway *gateway);
