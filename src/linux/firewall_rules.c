#include "linux/firewall_rules.h"

#include <linux/netfilter.h>
#include <netinet/icmp6.h>

enum {
	DOCKER_RESOLVER = 0x7f00000b, /* 127.0.0.11 */
	MLD2_LISTENER_REPORT = 143,
};

/* An answer in place of silence, so that programs fail now and not after a timeout. */
static void add_refusal(struct nft *nft)
{
	nft_chain(nft, "refuse");

	nft_rule(nft, "refuse");
	nft_match_protocol(nft, IPPROTO_TCP);
	nft_reset(nft);

	nft_rule(nft, "refuse");
	nft_reject(nft);
}

/* Without it no IPv6 reply finds its way. Only the kernel may send it, or it would carry data out. */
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

static void add_output(struct nft *nft)
{
	nft_filter_chain(nft, "output", NF_INET_LOCAL_OUT);

	nft_rule(nft, "output");
	nft_match_reply(nft);
	nft_accept(nft);

	/* Docker asks the outside on our behalf. It rewrites the port, so every port is refused. */
	nft_rule(nft, "output");
	nft_match_ipv4_destination(nft, htonl(DOCKER_RESOLVER));
	nft_goto(nft, "refuse");

	nft_rule(nft, "output");
	nft_match_loopback(nft);
	nft_accept(nft);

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

void firewall_rules(struct nft *nft)
{
	add_refusal(nft);
	add_output(nft);
	add_forward(nft);
}
