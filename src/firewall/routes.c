#include "firewall/routes.h"

#include <fcntl.h>
#include <linux/rtnetlink.h>
#include <string.h>

#include "firewall/nft.h"
#include "linux/net_devices.h"
#include "net/address.h"
#include "net/gateway_protocol.h"
#include "util/cleanup.h"
#include "util/fail.h"
#include "util/file.h"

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

int firewall_add_routes(bool loopback_only)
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
