/*
 * The closed network of a sandbox. The runtime loads the firewall, binds the gateway's sockets, starts the gateway
 * program (gateway/gateway.h) and sends it control messages. The start does not wait for the program, since what the
 * workload sends meanwhile queues at those sockets. If the gateway dies, the network stays closed.
 */
#pragma once

#include "container/container.h"

/* Adds rules for a running container and for all that share its network. The rules last until those end. */
int gateway_allow(struct container *container, const struct oci_egress_rules *rules);

/* Makes sure that a running container has a gateway, since only a gateway records what is refused. */
int gateway_ensure(struct container *container);

/* Leads a port on the host's loopback into a running container, until that ends. */
int gateway_publish(struct container *container, struct oci_published_port port);
