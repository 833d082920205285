#include "sandbox/gateway/peers.h"

#include <fcntl.h>

#include "container/status.h"
#include "container/store.h"
#include "util/cleanup.h"
#include "util/fail.h"
#include "util/lock.h"
#include "util/look.h"
#include "util/path.h"
#include "util/text.h"

enum {
	LOCK_SECONDS_MAX = 60
};

static void close_peer(struct gateway_peer *peer)
{
	container_close(&peer->container);
	close_fd(&peer->pidfd);
}

/* Returns 1 if container `id` is a peer, 0 if it is not, has ended or belongs to another runtime, or -1. */
static int open_peer(const struct container *container, const char *id, struct gateway_peer *peer)
{
	enum record_result found = container_find(&peer->container, container->root, id);
	if (found != RECORD_LOADED)
		return found == RECORD_UNREADABLE ? -1 : 0;
	if (peer->container.record.network != container->record.network)
		return 0;

	int running = status_find_init(&peer->container, &peer->pidfd);
	if (running <= 0)
		return running;
	if (!container_config(&peer->container))
		return -1;
	return peer->container.config->sandbox.gateway != NULL;
}

/* The lock is on the state root. A lock on the network namespace could be held by the workload. */
int gateway_peers_lock(const struct container *container)
{
	cleanup_fd int root = open(container->root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (root < 0)
		return fail_errno("open %s", container->root);
	if (lock_within(root, container->root, LOCK_SECONDS_MAX) < 0)
		return -1;
	return take_fd(&root);
}

int gateway_peers_find(const struct container *container, struct gateway_peers *peers)
{
	struct strings ids;

	if (container_list(container->root, &ids) < 0)
		return -1;
	list_each (id, ids) {
		struct gateway_peer peer = { .container.dir = -1, .pidfd = -1 };
		int found = streq(*id, container->id) ? 0 : open_peer(container, *id, &peer);

		if (found > 0)
			list_push(peers, peer);
		else
			close_peer(&peer);
		if (found < 0)
			return -1;
	}
	return 0;
}

void gateway_peers_close(struct gateway_peers *peers)
{
	list_each (peer, *peers)
		close_peer(peer);
}

bool gateway_exists_nearby(const struct container *container)
{
	struct strings ids;

	if (container_list(container->root, &ids) < 0)
		return true;
	list_each (id, ids)
		if (look_status(AT_FDCWD, path_join(path_join(container->root, *id), GATEWAY_CONTROL), NULL, 0) != 0)
			return true;
	return false;
}

bool gateway_exists(const struct container *container)
{
	return faccessat(container->dir, GATEWAY_CONTROL, F_OK, 0) == 0;
}

/* The policy has sorted each list, so equal grants give equal text. */
static const char *grants_of(const struct container *container)
{
	const struct oci_gateway *all = container->config->sandbox.gateway;
	const struct oci_gateway grants = { .rules = all->rules,
					    .host_ports = all->host_ports,
					    .secrets = all->secrets };

	return json_encode(&oci_gateway_type, &grants, JSON_COMPACT).data;
}

int gateway_peers_agree(const struct container *container, struct gateway_peers peers)
{
	const char *ours = grants_of(container);

	list_each (peer, peers) {
		if (container->config->sandbox.gateway->sealed && gateway_exists(&peer->container))
			return fail("refusing to put a container under lockdown in the network of %s, "
				    "which has a way out; give it a network of its own",
				    peer->container.id);
		if (!streq(ours, grants_of(&peer->container)))
			return fail("container %s shares this network with another allow, deny, secret or host-port, "
				    "so each would get what the other may reach; "
				    "give all containers of a pod, the infra container too, the same",
				    peer->container.id);
	}
	return 0;
}

int gateway_share(const struct container *from, const struct container *to)
{
	if (linkat(from->dir, GATEWAY_CONTROL, to->dir, GATEWAY_CONTROL, 0) < 0)
		return fail_errno("create %s", store_path(to, GATEWAY_CONTROL));
	return 0;
}
