#include "container/gateway.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "container/audit_run.h"
#include "container/gateway_orders.h"
#include "container/gateway_summary.h"
#include "container/status.h"
#include "container/store.h"
#include "firewall/firewall.h"
#include "linux/procfs.h"
#include "util/cleanup.h"
#include "util/fail.h"

struct gateway_launch gateway_launch_new(struct container *container)
{
	return (struct gateway_launch){ container, .network = -1, .pidfd = -1, .control = -1, .dns = -1, .turn = -1 };
}

static void close_launch(struct gateway_launch *launch)
{
	close_fd(&launch->network);
	close_fd(&launch->control);
	close_fd(&launch->dns);
}

int gateway_prepare(struct gateway_launch *launch, pid_t pid, int pidfd)
{
	struct stat network;

	if (!launch->container->config->sandbox.gateway)
		return 0;

	launch->pidfd = pidfd;
	launch->network = procfs_open_link(pid, "ns/net", O_RDONLY);
	if (launch->network < 0 || fstat(launch->network, &network) < 0)
		return -1;
	launch->container->record.network = network.st_ino;
	return 0;
}

static bool is_needed(const struct oci_gateway *settings)
{
	return oci_rules_allow_any(&settings->rules) || settings->publish.count || settings->host_ports.count ||
	       settings->secrets.count;
}

/* A gateway that has ended is not replaced: the stand-in addresses that programs remember died with it. */
static int join(const struct gateway_launch *launch, const struct container *peer)
{
	if (gateway_add_member(peer, launch) < 0) {
		if (errno != ECONNREFUSED)
			return -1;
		warning("%s", fail_message());
	}
	return gateway_share(peer, launch->container);
}

static int start_for_all(struct gateway_launch *launch, struct gateway_peers peers)
{
	if (gateway_start(launch, peers) < 0) {
		unlinkat(launch->container->dir, GATEWAY_CONTROL, 0);
		return -1;
	}
	list_each (peer, peers)
		if (gateway_share(launch->container, &peer->container) < 0)
			return -1;
	return 0;
}

static int join_or_start(struct gateway_launch *launch, bool shares_network)
{
	const struct container *container = launch->container;
	const struct oci_gateway *settings = container->config->sandbox.gateway;
	cleanup_peers struct gateway_peers peers = { 0 };

	if (shares_network && (is_needed(settings) || gateway_exists_nearby(container)) &&
	    (gateway_peers_find(container, &peers) < 0 || gateway_peers_agree(container, peers) < 0))
		return -1;

	list_each (peer, peers)
		if (gateway_exists(&peer->container))
			return join(launch, &peer->container);
	if (is_needed(settings))
		return start_for_all(launch, peers);
	return settings->dials_from_host && launch->attached ? gateway_bind(launch) : 0;
}

int gateway_begin(struct gateway_launch *launch, bool shares_network, bool attached)
{
	launch->attached = attached;
	if (!launch->container->config->sandbox.gateway)
		return 0;
	if (shares_network && (launch->turn = gateway_peers_lock(launch->container)) < 0)
		return -1;
	if (join_or_start(launch, shares_network) == 0)
		return 0;

	gateway_let_others_join(launch);
	return -1;
}

void gateway_let_others_join(struct gateway_launch *launch)
{
	close_fd(&launch->turn);
}

void gateway_watch(const struct gateway_launch *launch, struct pollfd events[GATEWAY_POLL_COUNT])
{
	events[0] = (struct pollfd){ launch->control, POLLIN, 0 };
	events[1] = (struct pollfd){ launch->dns, POLLIN, 0 };
}

void gateway_attend(struct gateway_launch *launch, const struct pollfd events[GATEWAY_POLL_COUNT])
{
	if (!events[0].revents && !events[1].revents)
		return;
	if (gateway_start(launch, (struct gateway_peers){ 0 }) < 0)
		warning("%s", fail_message());
	close_launch(launch);
}

void gateway_end(struct gateway_launch *launch)
{
	const struct oci_gateway *settings = launch->container->config->sandbox.gateway;

	close_launch(launch);
	if (!launch->attached || launch->pid <= 0 || !settings->dials_from_host)
		return;
	if (settings->publish.count)
		TEMP_FAILURE_RETRY(waitpid(launch->pid, NULL, 0));
	gateway_summary(launch->container);
}

static int check_unsealed(const struct container *container)
{
	if (container->config->sandbox.gateway->sealed)
		return fail("nothing can be allowed in the network of %s, which is under lockdown", container->id);
	return 0;
}

static int open_way_out(struct container *container, int pidfd, struct gateway_peers peers)
{
	__attribute__((cleanup(close_launch))) struct gateway_launch launch = gateway_launch_new(container);

	/* Only while it lives is that pid surely the container's. */
	if (gateway_prepare(&launch, container->record.pid, pidfd) < 0 || status_has_ended(pidfd, false))
		return fail("cannot reach the network of container %s", container->id);
	if (firewall_add_redirects(launch.network, container->root, container->config->sandbox.gateway) < 0)
		return -1;
	return gateway_exists(container) ? 0 : start_for_all(&launch, peers);
}

static int record_grant(const struct container *container, struct strings patterns)
{
	list_each (pattern, patterns)
		if (audit_record(container, AUDIT_ROOM_GUARD,
				 (struct audit_event){ .event = "granted", .host = *pattern }) < 0)
			return -1;
	return 0;
}

int gateway_allow(struct container *container, const struct oci_egress_rules *rules)
{
	cleanup_peers struct gateway_peers peers = { 0 };

	if (store_lock(container) < 0 || store_load(container) < 0)
		return -1;
	cleanup_fd int init = status_open_init(container);
	if (init < 0 || !container_config(container))
		return -1;

	if (!container->config->sandbox.gateway)
		return fail("the network of %s is open, so there is nothing to allow", container->id);

	cleanup_fd int turn = gateway_peers_lock(container);
	if (turn < 0 || check_unsealed(container) < 0 || gateway_peers_find(container, &peers) < 0)
		return -1;
	list_each (peer, peers)
		if (check_unsealed(&peer->container) < 0)
			return -1;

	/* With no gateway so far, nobody has compared what they deny. */
	if (gateway_peers_agree(container, peers) < 0 || open_way_out(container, init, peers) < 0 ||
	    record_grant(container, rules->allow) < 0 || record_grant(container, rules->allow_public) < 0 ||
	    gateway_add_rules(container, rules) < 0)
		return -1;
	list_each (peer, peers)
		warning("container %s shares this network, and gets the same", peer->container.id);
	return 0;
}
