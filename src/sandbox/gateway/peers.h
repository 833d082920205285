/*
 * Peers are the other containers in one network, as in a pod. A gateway cannot tell them apart, so their rules must
 * agree.
 */
#pragma once

#include "container/container.h"

/* The control socket, in the state directory. The containers of one network each have a hard link to it. */
#define GATEWAY_CONTROL "gateway"

struct gateway_peer {
	struct container container; /* with its config */
	int pidfd;
};
struct gateway_peers LIST(struct gateway_peer);

#define cleanup_peers __attribute__((cleanup(gateway_peers_close)))

/* Returns a locked descriptor. Until it is closed, no other container joins a network or is given more rules. */
int gateway_peers_lock(const struct container *container);

/* Finds the peers that are running and have a closed network. */
int gateway_peers_find(const struct container *container, struct gateway_peers *peers);
void gateway_peers_close(struct gateway_peers *peers);

/* Whether any container in the same state root has a gateway. This is far cheaper than finding the peers. */
bool gateway_exists_nearby(const struct container *container);

bool gateway_exists(const struct container *container);

/* Fails unless the container has exactly the same rules, secrets and host ports as each peer. */
int gateway_peers_agree(const struct container *container, struct gateway_peers peers);

/* Gives `to` a link to the control socket of `from`. */
int gateway_share(const struct container *from, const struct container *to);
