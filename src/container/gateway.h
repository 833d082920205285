/*
 * The runtime's side of the gateway (gateway/gateway.h): it binds the sockets, starts the program and gives
 * it orders. Nobody waits for the program, since what the workload sends meanwhile queues at those sockets.
 *
 *	ROOT/ID/gateway    the control socket; the containers of one network each have a link to it
 *	ROOT/ID/refused    what a jail was refused
 */
#pragma once

#include <poll.h>

#include "container/container.h"
#include "net/gateway_protocol.h"

#define GATEWAY_CONTROL "gateway"
#define GATEWAY_REFUSED "refused"

enum {
	GATEWAY_POLL_COUNT = 2
};

/* A gateway on its way. */
struct gateway_launch {
	struct container *container;
	int network, pidfd; /* the pidfd is the caller's */
	int control, dns;   /* bound, and not yet handed over */
	int turn;           /* see gateway_peers_lock */
	pid_t pid;
	bool attached;
};

struct gateway_launch gateway_launch_new(struct container *container);

/* While the container's process can still be looked at. Notes its network in the record. */
int gateway_prepare(struct gateway_launch *launch, pid_t pid, int pidfd);

/*
 * Joins the gateway of the container's network, or starts one if anything is allowed. A jail with nothing
 * allowed gets only the sockets, and no program until a first query: that is how it learns what was refused.
 * Loopback must be up: a UDP socket that is bound before that replies from the wrong address. In a shared
 * network the firewall must have admitted the container, since a gateway serves all who are there.
 */
int gateway_begin(struct gateway_launch *launch, bool shares_network, bool attached);

/* Once the container's record is saved, and the next to join its network will find it. */
void gateway_let_others_join(struct gateway_launch *launch);

/* For the poll loop of an attached run. */
void gateway_watch(const struct gateway_launch *launch, struct pollfd events[GATEWAY_POLL_COUNT]);
void gateway_attend(struct gateway_launch *launch, const struct pollfd events[GATEWAY_POLL_COUNT]);

/*
 * After a run. If it was attached, this tells a jail's user what was refused, and waits until published ports are free.
 */
void gateway_end(struct gateway_launch *launch);

/* Lets a running container, and all that share its network, reach more. It lasts until they end. */
int gateway_allow(struct container *container, const struct oci_egress_rules *rules);
