/*
 * The runtime's side of the gateway (gateway/gateway.h): it binds the sockets, starts the program and gives
 * it control messages. Nobody waits for the program, since what the workload sends meanwhile queues at those sockets.
 *
 *	ROOT/ID/gateway    the control socket; the containers of one network each have a link to it
 *	ROOT/ID/refused    what a jail was refused
 */
#pragma once

#include "container/container.h"

/* Lets a running container, and all that share its network, reach more. It lasts until they end. */
int gateway_allow(struct container *container, const struct oci_egress_rules *rules);
