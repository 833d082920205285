#include "firewall/rules.h"

#include <linux/netfilter.h>
#include <netinet/icmp6.h>

#include "net/gateway_protocol.h"

enum {
	DNS_PORT = 53,
	MLD2_LISTENER_REPORT = 143,

	/* This conntrack mark is on every connection that was opened inside the container. */
	OPENED_INSIDE = GATEWAY_MARK + 1,
};

/* Packets are rejected and not dropped, so that programs fail at once and not after a timeout. */
static void add_refusal(struct nft *nft)
{
	nft_chain(nft, "refuse");

	nft_rule(nft, "refuse");
	nft_match_protocol(nft, IPPROTO_TCP);
	nft_reset(nft);

	nft_rule(nft, "refuse");
	nft_reject(nft);
}

/* IPv6 replies need neighbour discovery. Only the kernel may send it, since a program could put data in it. */
static void accept_neighbour_discovery(struct nft *nft)
{
	static const uint8_t types[] = { ND_ROUTER_SOLICIT, ND_NEIGHBOR_SOLICIT, ND_NEIGHBOR_ADVERT,
					 MLD_LISTENER_REPORT, MLD2_LISTENER_REPORT };

	nft_rule(nft, "output");
	nft_match_program(nft);
	nft_goto(nft, "refuse");

	array_each (type, types) {
		nft_rule(nft, "output");
		nft_match_icmpv6_type(nft, *type);
		nft_accept(nft);
	}
}

/* A jail routes every address to loopback, so in a jail the output device does not show that an address is local. */
static void accept_own_addresses(struct nft *nft, const char *chain, bool loopback_only)
{
	nft_rule(nft, chain);
	nft_match_destination(nft, address_from_ipv4(INADDR_LOOPBACK & IN_CLASSA_NET), 8);
	nft_accept(nft);

	nft_rule(nft, chain);
	nft_match_destination(nft, address_loopback(AF_INET6), 128);
	nft_accept(nft);

	if (loopback_only)
		return;
	nft_rule(nft, chain);
	nft_match_loopback(nft);
	nft_accept(nft);
}

/*
 * The workload shares its network with the gateway. Were it to forge a resolver's answer, from Docker's
 * address or from an IPv6 one that it need not own, it would choose where an allowed name leads.
 */
static void refuse_forged_answers(struct nft *nft)
{
	static const int families[] = { AF_INET, AF_INET6 };

	nft_chain(nft, "answers");
	array_each (family, families) {
		nft_rule(nft, "answers");
		nft_match_source(nft, address_loopback(*family));
		nft_return(nft);
	}
	nft_rule(nft, "answers");
	nft_goto(nft, "refuse");

	nft_rule(nft, "output");
	nft_match_loopback(nft);
	nft_match_udp_port(nft, PORT_SOURCE, DNS_PORT);
	nft_jump(nft, "answers");
}

/*
 * With IP_FREEBIND any program can send from an outside IPv6 address. The replies would go there, and so would our
 * refusal, which quotes the packet. So this comes before anything is refused.
 */
static void note_opened_inside(struct nft *nft)
{
	nft_rule(nft, "output");
	nft_match_direction(nft, IP_CT_DIR_ORIGINAL);
	nft_mark_connection(nft, OPENED_INSIDE);
}

static void accept_replies(struct nft *nft)
{
	nft_rule(nft, "output");
	nft_match_direction(nft, IP_CT_DIR_REPLY);
	nft_match_loopback(nft);
	nft_accept(nft);

	nft_rule(nft, "output");
	nft_match_direction(nft, IP_CT_DIR_REPLY);
	nft_match_connection_without(nft, OPENED_INSIDE);
	nft_accept(nft);
}

static void add_output(struct nft *nft, bool loopback_only)
{
	nft_filter_chain(nft, "output", NF_INET_LOCAL_OUT);

	/* The gateway's mark is cleared as its packet passes, so that no socket of the workload's can inherit it. */
	nft_rule(nft, "output");
	nft_match_mark(nft, GATEWAY_MARK);
	nft_clear_mark(nft);
	nft_accept(nft);

	note_opened_inside(nft);
	refuse_forged_answers(nft);
	accept_replies(nft);

	/* Docker's resolver would pass queries to the outside. Docker rewrites the port, so every port is refused. */
	nft_rule(nft, "output");
	nft_match_destination(nft, address_from_ipv4(DOCKER_RESOLVER), 32);
	nft_goto(nft, "refuse");

	accept_own_addresses(nft, "output", loopback_only);
	accept_neighbour_discovery(nft);

	nft_rule(nft, "output");
	nft_goto(nft, "refuse");
}

/* What is written to a tun device, or comes from a nested namespace, never meets the output hook. */
static void add_forward(struct nft *nft)
{
	nft_filter_chain(nft, "forward", NF_INET_FORWARD);

	nft_rule(nft, "forward");
	nft_goto(nft, "refuse");
}

void firewall_rules(struct nft *nft, bool loopback_only)
{
	nft_table(nft);
	add_refusal(nft);
	add_output(nft, loopback_only);
	add_forward(nft);
}

void firewall_redirects(struct nft *nft, bool loopback_only)
{
	nft_redirect_chain(nft, FIREWALL_REDIRECTS);

	nft_rule(nft, FIREWALL_REDIRECTS);
	nft_match_mark(nft, GATEWAY_MARK);
	nft_accept(nft);

	/* A name server of the container's own stays its own. */
	nft_rule(nft, FIREWALL_REDIRECTS);
	nft_match_destination(nft, address_loopback(AF_INET), 32);
	nft_accept(nft);

	nft_rule(nft, FIREWALL_REDIRECTS);
	nft_match_udp_port(nft, PORT_DESTINATION, DNS_PORT);
	nft_redirect(nft, gateway_dns_port(loopback_only));

	nft_rule(nft, FIREWALL_REDIRECTS);
	nft_match_destination(nft, address_from_ipv4(STAND_IN_NETWORK), STAND_IN_BITS);
	nft_match_protocol(nft, IPPROTO_TCP);
	nft_redirect(nft, GATEWAY_RELAY_PORT);

	accept_own_addresses(nft, FIREWALL_REDIRECTS, loopback_only);

	nft_rule(nft, FIREWALL_REDIRECTS);
	nft_match_protocol(nft, IPPROTO_TCP);
	nft_redirect(nft, GATEWAY_RELAY_PORT);
}
