/*
 * The rules are loaded by a child, for two reasons. It must enter the container's namespaces. And closing a
 * netlink socket after an nftables commit waits for RCU, which takes longer than a whole start, so
 * the child reports its result before it closes the socket.
 */
#include "firewall/firewall.h"

#include <linux/rtnetlink.h>
#include <sys/socket.h>

#include "firewall/nft.h"
#include "firewall/rules.h"
#include "linux/net_devices.h"
#include "linux/network.h"
#include "net/address.h"
#include "net/gateway_protocol.h"
#include "util/child.h"
#include "util/hash.h"

/* A packet meets the firewall only if it has a route, so what is to be redirected is routed to loopback. */

static void put_address(struct nl_msg *request, int type, struct address address)
{
	size_t skipped = address_family(address) == AF_INET ? ADDRESS_IPV4_START / 8 : 0;

	netlink_put(request, type, address.bytes + skipped, sizeof(address.bytes) - skipped);
}

static int send_request(int socket, struct netlink_batch *batch)
{
	if (netlink_exchange(socket, batch, NULL) < 0 && errno != EEXIST)
		return -1;
	return 0;
}

static int add_local_route(int socket, struct address network, uint8_t bits)
{
	const int family = address_family(network);
	const struct rtmsg header = { .rtm_family = (uint8_t)family,
				      .rtm_dst_len = bits,
				      .rtm_table = RT_TABLE_LOCAL,
				      .rtm_protocol = RTPROT_STATIC,
				      .rtm_scope = RT_SCOPE_HOST,
				      .rtm_type = RTN_LOCAL };
	struct netlink_batch batch = { 0 };
	struct nl_msg *request =
		netlink_request(&batch, RTM_NEWROUTE, NLM_F_CREATE | NLM_F_EXCL, &header, sizeof(header));

	put_address(request, RTA_DST, network);
	put_address(request, RTA_PREFSRC, address_loopback(family));
	netlink_put(request, RTA_OIF, &(uint32_t){ LOOPBACK_INDEX }, sizeof(uint32_t));
	return send_request(socket, &batch);
}

/* With no address but 127.0.0.1, glibc's getaddrinfo may decide that there is no IPv4 and not ask at all. */
static int add_second_address(int socket)
{
	const struct ifaddrmsg header = {
		.ifa_family = AF_INET, .ifa_prefixlen = 8, .ifa_scope = RT_SCOPE_HOST, .ifa_index = LOOPBACK_INDEX
	};
	struct netlink_batch batch = { 0 };
	struct nl_msg *request =
		netlink_request(&batch, RTM_NEWADDR, NLM_F_CREATE | NLM_F_EXCL, &header, sizeof(header));

	put_address(request, IFA_LOCAL, address_from_ipv4(INADDR_LOOPBACK + 1));
	return send_request(socket, &batch);
}

static int route_everything(int socket)
{
	/* The IPv6 route fails where IPv6 is switched off, and then no program needs it. */
	(void)add_local_route(socket, (struct address){ 0 }, 0);
	if (add_second_address(socket) < 0)
		return -1;
	return add_local_route(socket, address_from_ipv4(0), 0);
}

/*
 * Connection tracking forgets a half-closed connection, and with it our redirect, after 60 quiet seconds. The
 * gateway's keepalive probes prevent that, except while a client has stopped reading: TCP then sends window probes
 * in their place, up to 120 seconds apart. Where /proc/sys is read-only, that one case can still lose the connection.
 */
static void keep_half_closed_connections(void)
{
	(void)file_set(AT_FDCWD, "/proc/sys/net/netfilter/nf_conntrack_tcp_timeout_close_wait", "300");
}

/*
 * Runs in the container's network. A jail gets a route for everything; an engine's container for the stand-in
 * addresses alone, which its own routes may not cover. Routes that are there already are no failure.
 */
static int firewall_add_routes(bool loopback_only)
{
	keep_half_closed_connections();
	if (loopback_up() < 0)
		return -1;

	cleanup_fd int socket = netlink_open(NETLINK_ROUTE);
	if (socket < 0)
		return fail_errno("open a netlink socket for the gateway's routes");

	const struct address stand_ins = address_from_ipv4(STAND_IN_NETWORK);
	int result = loopback_only ? route_everything(socket) : add_local_route(socket, stand_ins, STAND_IN_BITS);
	if (result < 0)
		return fail_errno("add the gateway's routes");
	return 0;
}

#define LOADER "the firewall's loader"
#define REMEDY "or set network=open to do without the firewall"
#define MEMBERS_NOTE "members"

struct target {
	int fd;           /* the network namespace */
	const char *root; /* where the container's state is kept */
	ino_t net, mount; /* the container's namespaces */
	bool joined;      /* the container joins an existing namespace, which may have other members */
	bool running;     /* the container is running, so the namespace has already been checked */
	bool loopback_only, redirects;
};

/* Namespaces all live in one file system, so the inode tells them apart. Returns 0 if we may not look. */
static ino_t namespace_of(const char *process, const char *kind)
{
	struct stat status;

	return stat(arena_printf("/proc/%s/ns/%s", process, kind), &status) < 0 ? 0 : status.st_ino;
}

/*
 * Sets *foreign to a process of another container in the namespace, if there is one. An engine's helpers,
 * such as Podman's port forwarder, live there too, but share our mounts.
 */
static int find_foreign_process(const struct target *target, const char **foreign)
{
	const ino_t our_mounts = namespace_of("self", "mnt");
	struct strings processes;
	uint64_t pid;

	if (dir_list(AT_FDCWD, "/proc", &processes) < 0)
		return -1;

	list_each (process, processes) {
		if (!text_to_number(*process, INT32_MAX, &pid) || namespace_of(*process, "net") != target->net)
			continue;

		ino_t mounts = namespace_of(*process, "mnt");
		if (mounts && mounts != our_mounts && mounts != target->mount)
			*foreign = *process;
	}
	return 0;
}

static int explain_failure(void)
{
	if (errno == EPROTONOSUPPORT || errno == EAFNOSUPPORT || errno == EOPNOTSUPP || errno == ENOENT)
		return fail("the firewall needs nftables, which this kernel lacks; "
			    "run \"modprobe -a nf_tables nft_ct nft_reject_inet nft_chain_nat nft_redir\", " REMEDY);
	return fail_errno("load the firewall");
}

/* Members of one network must have the same rules, and the runtime can compare them only within one --root. */
static int check_root(int socket, const char *ours)
{
	const char *theirs = nft_read_note(socket, MEMBERS_NOTE);

	if (!theirs)
		return fail_errno("read which --root the firewall of this network belongs to");
	if (!streq(theirs, ours))
		return fail("refusing to share a network whose containers are kept in %s, where their rules cannot be "
			    "compared; use the same engine and --root, or a new network",
			    theirs);
	return 0;
}

/* Returns the text by which the firewall records a --root. A path that is too long is cut, and ends in its hash. */
static const char *root_note(const char *root)
{
	const char *real = path_real(root);

	if (!real || strlen(real) <= NFT_NOTE_MAX)
		return real;
	return arena_printf("%.100s...%016" PRIx64, real, hash_text(HASH_START, real));
}

/* The first container of a pod loads the rules for all. */
static int add_missing_rules(int socket, const struct target *target, const char *foreign)
{
	const bool has_rules = target->joined && nft_table_exists(socket);
	const char *root = root_note(target->root);

	if (!root)
		return -1;
	if (foreign && !has_rules)
		return fail("refusing to share the network of process %s, whose container has no firewall; "
			    "start that one (in a pod, the infra container) with agent-runc too, " REMEDY,
			    foreign);
	if (has_rules && check_root(socket, root) < 0)
		return -1;
	if (has_rules && (!target->redirects || nft_chain_exists(socket, FIREWALL_REDIRECTS)))
		return 0;

	struct nft nft = nft_begin();
	if (!has_rules) {
		firewall_rules(&nft, target->loopback_only);
		nft_note(&nft, MEMBERS_NOTE, root);
	}
	if (target->redirects)
		firewall_redirects(&nft, target->loopback_only);
	if (nft_commit(&nft, socket) == 0)
		return target->redirects ? firewall_add_routes(target->loopback_only) : 0;

	/* Another member of the network loaded its rules first. */
	if (errno == EEXIST && target->joined && nft_table_exists(socket))
		return has_rules ? 0 : add_missing_rules(socket, target, NULL);
	return explain_failure();
}

static int load_rules(void *context)
{
	const struct target *target = context;
	const char *foreign = NULL;

	if (target->joined && !target->running && find_foreign_process(target, &foreign) < 0)
		return -1;
	if (network_enter(target->fd) < 0)
		return -1;

	/* The socket stays open until the loader exits, since closing it is slow. */
	int socket = netlink_open(NETLINK_NETFILTER);
	if (socket < 0)
		return explain_failure();
	return add_missing_rules(socket, target, foreign);
}

static int start_loader(struct firewall *firewall, struct target target)
{
	firewall->result = child_start(LOADER, load_rules, &target, target.fd);
	return firewall->result < 0 ? -1 : 0;
}

static bool joins_network(const struct oci_config *config)
{
	list_each (namespace, config->linux.namespaces)
		if (streq(namespace->type, "network"))
			return !text_empty(namespace->path);
	return false;
}

int firewall_begin(struct firewall *firewall, const struct oci_config *config, const char *root, pid_t pid)
{
	const struct oci_gateway *gateway = config->sandbox.gateway;

	firewall->result = -1;
	if (!config->sandbox.firewall)
		return 0;

	const char *process = arena_printf("%d", pid);
	cleanup_fd int net = open(arena_printf("/proc/%s/ns/net", process), O_RDONLY | O_CLOEXEC);
	const struct target target = {
		.fd = net,
		.root = root,
		.net = namespace_of(process, "net"),
		.mount = namespace_of(process, "mnt"),
		.joined = joins_network(config),
		.loopback_only = gateway && gateway->loopback_only,
		.redirects = gateway && oci_rules_allow_any(&gateway->rules),
	};
	const ino_t ours = namespace_of("self", "net");

	if (net < 0 || !target.net || !ours)
		return fail_errno("open the container's network namespace");
	if (target.net == ours || (target.joined && target.net == namespace_of("1", "net")))
		return fail("refusing to use the host's network, which a firewall would cut off; "
			    "give the container its own, or use --runtime agent-runc-oci");

	return start_loader(firewall, target);
}

int firewall_wait(struct firewall *firewall)
{
	cleanup_fd int report = take_fd(&firewall->result);

	return report < 0 ? 0 : child_result(LOADER, report);
}

int firewall_add_redirects(int network, const char *root, const struct oci_gateway *gateway)
{
	const struct target target = {
		.fd = network,
		.root = root,
		.joined = true,
		.running = true,
		.loopback_only = gateway->loopback_only,
		.redirects = true,
	};
	struct firewall firewall;

	if (start_loader(&firewall, target) < 0)
		return -1;
	return firewall_wait(&firewall);
}
