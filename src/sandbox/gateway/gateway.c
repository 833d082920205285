#include "sandbox/gateway/gateway.h"

#include <fcntl.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "container/status.h"
#include "container/store.h"
#include "firewall/firewall.h"
#include "linux/procfs.h"
#include "sandbox/audit.h"
#include "sandbox/features.h"
#include "sandbox/gateway/control.h"
#include "sandbox/gateway/learn.h"
#include "sandbox/gateway/summary.h"
#include "sandbox/info.h"
#include "util/cleanup.h"
#include "util/fail.h"

/* What the hooks of one launch share. */
static struct gateway_launch starting;
static struct firewall firewall = { .result = -1 };
static int peers_lock = -1;

static struct gateway_launch gateway_launch_new(struct container *container)
{
	return (struct gateway_launch){ container, .network = -1, .pidfd = -1, .control = -1, .dns = -1 };
}

static void close_launch(struct gateway_launch *launch)
{
	close_fd(&launch->network);
	close_fd(&launch->control);
	close_fd(&launch->dns);
}

/* Notes the network namespace in the record too. The process must be open to inspection through /proc. */
static int open_network(struct gateway_launch *launch, pid_t pid, int pidfd)
{
	struct stat network;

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

/* A gateway that has ended is not replaced, since programs remember the synthetic addresses that only it knew. */
static int join(const struct gateway_launch *launch, const struct container *peer)
{
	int result = gateway_add_member(peer, launch);

	if (result == GATEWAY_ENDED)
		warning("%s", fail_message());
	else if (result < 0)
		return -1;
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

static int join_or_start(struct gateway_launch *launch, bool shares_network, bool attached)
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

	/* With nothing allowed, the program starts only at the first DNS query, to record what was refused. */
	return settings->reports_refusals && attached ? gateway_bind(launch) : 0;
}

/* The firewall's loader works while the child builds the container. */
static int close_network(struct launch *launch)
{
	starting = gateway_launch_new(launch->container);
	if (firewall_begin(&firewall, launch->config, launch->container->root, launch->pid) < 0)
		return -1;
	return launch->config->sandbox.gateway ? open_network(&starting, launch->pid, launch->pidfd) : 0;
}

static int start_on_first_use(struct launch *launch)
{
	(void)launch;
	if (gateway_start(&starting, (struct gateway_peers){ 0 }) < 0)
		warning("%s", fail_message());
	close_launch(&starting);
	return 0;
}

/* Loopback is up by now. A UDP socket that was bound earlier would reply from the wrong address. */
static int connect_gateway(struct launch *launch)
{
	const bool shares_network = launch->namespaces.joined & CLONE_NEWNET;

	if (!launch->config->sandbox.gateway)
		return firewall_wait(&firewall);

	/* A gateway serves everyone in its network, so the firewall must first have admitted the container. */
	if (shares_network) {
		if (firewall_wait(&firewall) < 0)
			return -1;
		peers_lock = gateway_peers_lock(launch->container);
		if (peers_lock < 0)
			return -1;
	}
	if (join_or_start(&starting, shares_network, !launch->options->detach) < 0) {
		close_fd(&peers_lock);
		return -1;
	}

	launch_watch(launch, &starting.control, start_on_first_use);
	launch_watch(launch, &starting.dns, start_on_first_use);
	return firewall_wait(&firewall);
}

/* The container's record is saved, so the next container to join its network will find it. */
static int let_others_join(struct launch *launch)
{
	(void)launch;
	close_fd(&peers_lock);
	return 0;
}

static int finish_run(struct launch *launch)
{
	const struct oci_gateway *settings = launch->config->sandbox.gateway;

	close_launch(&starting);
	if (starting.pid <= 0)
		return 0;

	/* The published ports are free for the next run only once the gateway has exited. */
	cleanup_fd int gateway = settings->publish.count ? pidfd_open(starting.pid, 0) : -1;
	if (gateway >= 0 && status_wait_for_end(gateway))
		waitpid(starting.pid, NULL, 0);
	if (settings->reports_refusals)
		gateway_summary(launch->container);
	if (settings->rules.any_public)
		gateway_print_learned(launch->container);
	return 0;
}

const struct feature gateway_feature = {
	.launch[STAGE_SPAWNED] = close_network,
	.launch[STAGE_READY] = connect_gateway,
	.launch[STAGE_PUBLISHED] = let_others_join,
	.launch[STAGE_EXITED] = finish_run,
};

static int refuse_lockdown(const struct container *container)
{
	if (container->config->sandbox.gateway->sealed)
		return fail("nothing can be allowed in the network of %s, which is under lockdown", container->id);
	return 0;
}

/* If the process is still alive afterwards, its pid was not reused while we opened its namespace. */
static int open_running_network(struct gateway_launch *launch, int pidfd)
{
	if (open_network(launch, launch->container->record.pid, pidfd) < 0 || status_has_ended(pidfd))
		return fail("cannot open the network namespace of container %s", launch->container->id);
	return 0;
}

static int ensure_gateway(struct container *container, int pidfd, struct gateway_peers peers)
{
	__attribute__((cleanup(close_launch))) struct gateway_launch launch = gateway_launch_new(container);

	if (open_running_network(&launch, pidfd) < 0 ||
	    firewall_add_redirects(launch.network, container->root, container->config->sandbox.gateway) < 0)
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

	cleanup_fd int lock = gateway_peers_lock(container);
	if (lock < 0 || refuse_lockdown(container) < 0 || gateway_peers_find(container, &peers) < 0)
		return -1;
	list_each (peer, peers)
		if (refuse_lockdown(&peer->container) < 0)
			return -1;

	/* If there was no gateway until now, the peers' deny rules have not been compared yet. */
	if (gateway_peers_agree(container, peers) < 0 || ensure_gateway(container, init, peers) < 0 ||
	    record_grant(container, rules->allow) < 0 || record_grant(container, rules->allow_public) < 0 ||
	    gateway_add_rules(container, rules) < 0)
		return -1;
	list_each (peer, peers) {
		warning("container %s shares this network, and gets the same", peer->container.id);
		if (info_add_rules(&peer->container, rules) < 0)
			return -1;
	}
	return info_add_rules(container, rules);
}

int gateway_ensure(struct container *container)
{
	if (gateway_exists(container) || container->config->sandbox.gateway->sealed)
		return 0;

	int result = gateway_allow(container, &(struct oci_egress_rules){ 0 });
	store_unlock(container);
	return result;
}

int gateway_publish(struct container *container, struct oci_published_port port)
{
	__attribute__((cleanup(close_launch))) struct gateway_launch launch = gateway_launch_new(container);
	const struct oci_gateway *settings = container->config->sandbox.gateway;

	if (!settings)
		return fail("the network of %s is open, so it has no gateway to publish a port", container->id);
	list_each (host_port, settings->host_ports)
		if (*host_port == port.port)
			return fail("port %u cannot be both published and a host-port", port.port);

	cleanup_fd int init = status_open_init(container);
	if (init < 0 || refuse_lockdown(container) < 0 || open_running_network(&launch, init) < 0)
		return -1;
	return gateway_start_for_port(&launch, port);
}
