/* The control messages that the runtime sends to a gateway, and the sockets that they carry. */
#pragma once

#include "sandbox/gateway/peers.h"

/* A gateway that is being started or joined. */
struct gateway_launch {
	struct container *container;
	int network;      /* the container's network namespace */
	int pidfd;        /* of the container's first process; the caller closes it */
	int control, dns; /* sockets that are bound, and not yet handed to the gateway */
	pid_t pid;        /* of the gateway, if we started it */
};

/* Binds launch->control and launch->dns, unless they are bound already. */
int gateway_bind(struct gateway_launch *launch);

/* Binds the other sockets, starts the program, and hands them all over. */
int gateway_start(struct gateway_launch *launch, struct gateway_peers peers);

/* Starts a further gateway that only publishes one port, since the first is confined and cannot enter the network. */
int gateway_start_for_port(struct gateway_launch *launch, struct oci_published_port port);

enum {
	GATEWAY_ENDED = -2
};

/* These send to the gateway through the control socket of `via`. If it has ended, they fail with GATEWAY_ENDED. */
int gateway_add_member(const struct container *via, const struct gateway_launch *member);
int gateway_add_rules(const struct container *via, const struct oci_egress_rules *rules);
