#include "firewall/nft.h"

#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <netinet/icmp6.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>

#define TABLE "agent-runc"

enum {
	NOTE_HEADER_SIZE = 2,
	BEFORE_OTHER_NAT = -101, /* the first to rewrite a connection wins, and Docker does so at -100 */
};

static void put_number(struct nl_msg *request, int type, uint32_t number)
{
	number = htonl(number);
	netlink_put(request, type, &number, sizeof(number));
}

/* Tables, chains and rules all name their table in attribute 1. */
static struct nl_msg *table_request(struct netlink_batch *batch, int type, int flags)
{
	const struct nfgenmsg header = { .nfgen_family = NFPROTO_INET };
	struct nl_msg *request =
		netlink_request(batch, NFNL_SUBSYS_NFTABLES << 8 | type, flags, &header, sizeof(header));

	netlink_put_string(request, NFTA_TABLE_NAME, TABLE);
	return request;
}

static void mark_transaction(struct nft *nft, int type)
{
	const struct nfgenmsg header = { .res_id = htons(NFNL_SUBSYS_NFTABLES) };

	netlink_request(&nft->batch, type, 0, &header, sizeof(header));
}

bool nft_table_exists(int socket)
{
	struct netlink_batch batch = { 0 };

	table_request(&batch, NFT_MSG_GETTABLE, 0);
	return netlink_exchange(socket, &batch, NULL) == 0;
}

static struct nlmsghdr *find_chain(int socket, const char *name)
{
	struct netlink_batch batch = { 0 };
	struct netlink_replies replies = { 0 };

	netlink_put_string(table_request(&batch, NFT_MSG_GETCHAIN, 0), NFTA_CHAIN_NAME, name);
	if (netlink_exchange(socket, &batch, &replies) < 0 || !replies.count)
		return NULL;
	return replies.items[0];
}

bool nft_chain_exists(int socket, const char *name)
{
	return find_chain(socket, name);
}

const char *nft_read_note(int socket, const char *name)
{
	struct nlmsghdr *chain = find_chain(socket, name);
	struct nlattr *comment = chain ? nlmsg_find_attr(chain, sizeof(struct nfgenmsg), NFTA_CHAIN_USERDATA) : NULL;

	if (!comment || nla_len(comment) < NOTE_HEADER_SIZE)
		return NULL;
	return arena_copy((char *)nla_data(comment) + NOTE_HEADER_SIZE, (size_t)nla_len(comment) - NOTE_HEADER_SIZE);
}

struct nft nft_begin(void)
{
	struct nft nft = { 0 };

	mark_transaction(&nft, NFNL_MSG_BATCH_BEGIN);
	return nft;
}

void nft_table(struct nft *nft)
{
	table_request(&nft->batch, NFT_MSG_NEWTABLE, NLM_F_CREATE | NLM_F_EXCL);
}

int nft_commit(struct nft *nft, int socket)
{
	mark_transaction(nft, NFNL_MSG_BATCH_END);
	return netlink_exchange(socket, &nft->batch, NULL);
}

static struct nl_msg *chain_request(struct nft *nft, const char *name)
{
	struct nl_msg *request = table_request(&nft->batch, NFT_MSG_NEWCHAIN, NLM_F_CREATE | NLM_F_EXCL);

	netlink_put_string(request, NFTA_CHAIN_NAME, name);
	return request;
}

void nft_chain(struct nft *nft, const char *name)
{
	chain_request(nft, name);
}

/* The comment has the layout that nft(8) uses: a type, a size, and a string. */
void nft_note(struct nft *nft, const char *name, const char *text)
{
	uint8_t comment[NOTE_HEADER_SIZE + NFT_NOTE_MAX + 1] = { 0 };
	const size_t length = strnlen(text, NFT_NOTE_MAX);

	comment[1] = (uint8_t)(length + 1);
	memcpy(comment + NOTE_HEADER_SIZE, text, length);
	netlink_put(chain_request(nft, name), NFTA_CHAIN_USERDATA, comment, NOTE_HEADER_SIZE + length + 1);
}

static void hook_chain(struct nft *nft, const char *name, const char *type, uint32_t hook, int priority,
		       uint32_t policy)
{
	struct nl_msg *request = chain_request(nft, name);

	netlink_put_string(request, NFTA_CHAIN_TYPE, type);
	put_number(request, NFTA_CHAIN_POLICY, policy);

	struct nlattr *nest = netlink_nest(request, NFTA_CHAIN_HOOK);
	put_number(request, NFTA_HOOK_HOOKNUM, hook);
	put_number(request, NFTA_HOOK_PRIORITY, (uint32_t)priority);
	nla_nest_end(request, nest);
}

void nft_filter_chain(struct nft *nft, const char *name, uint32_t hook)
{
	hook_chain(nft, name, "filter", hook, 0, NF_DROP);
}

void nft_redirect_chain(struct nft *nft, const char *name)
{
	hook_chain(nft, name, "nat", NF_INET_LOCAL_OUT, BEFORE_OTHER_NAT, NF_ACCEPT);
}

void nft_rule(struct nft *nft, const char *chain)
{
	nft->rule = table_request(&nft->batch, NFT_MSG_NEWRULE, NLM_F_CREATE | NLM_F_APPEND);
	netlink_put_string(nft->rule, NFTA_RULE_CHAIN, chain);
	nft->expressions = netlink_nest(nft->rule, NFTA_RULE_EXPRESSIONS);
}

/* One step of a rule. Its attributes go between expression_begin and expression_end. */
struct expression {
	struct nlattr *element, *data;
};

/* The attributes of a step that are numbers, in pairs of a type and its value. No attribute has the type 0. */
#define NUMBERS(...) ((const uint32_t[]){ __VA_ARGS__, 0 })

static struct expression expression_begin(struct nft *nft, const char *name, const uint32_t *numbers)
{
	struct expression expression = { .element = netlink_nest(nft->rule, NFTA_LIST_ELEM) };

	netlink_put_string(nft->rule, NFTA_EXPR_NAME, name);
	expression.data = netlink_nest(nft->rule, NFTA_EXPR_DATA);
	for (; *numbers; numbers += 2)
		put_number(nft->rule, (int)numbers[0], numbers[1]);
	return expression;
}

static void expression_end(struct nft *nft, struct expression expression)
{
	nla_nest_end(nft->rule, expression.data);
	nla_nest_end(nft->rule, expression.element);
}

static void add_expression(struct nft *nft, const char *name, const uint32_t *numbers)
{
	expression_end(nft, expression_begin(nft, name, numbers));
}

/* A match loads something into register 1 and compares it. A rule stops where there is nothing to load. */
static void load_meta(struct nft *nft, enum nft_meta_keys key)
{
	add_expression(nft, "meta", NUMBERS(NFTA_META_KEY, key, NFTA_META_DREG, NFT_REG_1));
}

static void load_header(struct nft *nft, enum nft_payload_bases header, uint32_t offset, uint32_t size)
{
	add_expression(nft, "payload",
		       NUMBERS(NFTA_PAYLOAD_BASE, header, NFTA_PAYLOAD_OFFSET, offset, NFTA_PAYLOAD_LEN, size,
			       NFTA_PAYLOAD_DREG, NFT_REG_1));
}

static void compare(struct nft *nft, enum nft_cmp_ops relation, const void *value, size_t size)
{
	struct expression cmp = expression_begin(nft, "cmp", NUMBERS(NFTA_CMP_SREG, NFT_REG_1, NFTA_CMP_OP, relation));
	struct nlattr *data = netlink_nest(nft->rule, NFTA_CMP_DATA);
	netlink_put(nft->rule, NFTA_DATA_VALUE, value, size);
	nla_nest_end(nft->rule, data);
	expression_end(nft, cmp);
}

static void equals_byte(struct nft *nft, uint8_t value)
{
	compare(nft, NFT_CMP_EQ, &value, sizeof(value));
}

static void match_family(struct nft *nft, uint8_t family)
{
	load_meta(nft, NFT_META_NFPROTO);
	equals_byte(nft, family);
}

void nft_match_loopback(struct nft *nft)
{
	load_meta(nft, NFT_META_OIF);
	compare(nft, NFT_CMP_EQ, &(uint32_t){ LOOPBACK_INDEX }, sizeof(uint32_t));
}

void nft_match_protocol(struct nft *nft, uint8_t protocol)
{
	load_meta(nft, NFT_META_L4PROTO);
	equals_byte(nft, protocol);
}

/* Of a prefix that ends within a byte, the last bits are matched as a range. */
void nft_match_destination(struct nft *nft, struct address network, unsigned bits)
{
	const bool ipv4 = address_family(network) == AF_INET;
	const uint8_t *first = network.bytes + (ipv4 ? ADDRESS_IPV4_START / 8 : 0);
	const uint32_t size = (bits + 7) / 8;
	uint8_t last[sizeof(network.bytes)];

	memcpy(last, first, size);
	last[size - 1] |= (uint8_t)((1U << (8 * size - bits)) - 1);

	match_family(nft, ipv4 ? NFPROTO_IPV4 : NFPROTO_IPV6);
	load_header(nft, NFT_PAYLOAD_NETWORK_HEADER,
		    ipv4 ? offsetof(struct iphdr, daddr) : offsetof(struct ip6_hdr, ip6_dst), size);
	compare(nft, bits % 8 ? NFT_CMP_GTE : NFT_CMP_EQ, first, size);
	if (bits % 8)
		compare(nft, NFT_CMP_LTE, last, size);
}

void nft_match_source(struct nft *nft, struct address address)
{
	const bool ipv4 = address_family(address) == AF_INET;
	const uint32_t size = ipv4 ? sizeof(struct in_addr) : sizeof(struct in6_addr);

	match_family(nft, ipv4 ? NFPROTO_IPV4 : NFPROTO_IPV6);
	load_header(nft, NFT_PAYLOAD_NETWORK_HEADER,
		    ipv4 ? offsetof(struct iphdr, saddr) : offsetof(struct ip6_hdr, ip6_src), size);
	compare(nft, NFT_CMP_EQ, address.bytes + sizeof(address.bytes) - size, size);
}

void nft_match_udp_port(struct nft *nft, enum nft_port which, uint16_t port)
{
	nft_match_protocol(nft, IPPROTO_UDP);
	load_header(nft, NFT_PAYLOAD_TRANSPORT_HEADER,
		    which == PORT_SOURCE ? offsetof(struct udphdr, source) : offsetof(struct udphdr, dest),
		    sizeof(port));
	compare(nft, NFT_CMP_EQ, &(uint16_t){ htons(port) }, sizeof(port));
}

void nft_match_mark(struct nft *nft, uint32_t mark)
{
	load_meta(nft, NFT_META_MARK);
	compare(nft, NFT_CMP_EQ, &mark, sizeof(mark));
}

void nft_match_icmpv6_type(struct nft *nft, uint8_t type)
{
	match_family(nft, NFPROTO_IPV6);
	nft_match_protocol(nft, IPPROTO_ICMPV6);
	load_header(nft, NFT_PAYLOAD_TRANSPORT_HEADER, offsetof(struct icmp6_hdr, icmp6_type), sizeof(type));
	equals_byte(nft, type);
}

void nft_match_direction(struct nft *nft, enum ip_conntrack_dir direction)
{
	add_expression(nft, "ct", NUMBERS(NFTA_CT_KEY, NFT_CT_DIRECTION, NFTA_CT_DREG, NFT_REG_1));
	equals_byte(nft, (uint8_t)direction);
}

void nft_match_connection_without(struct nft *nft, uint32_t mark)
{
	add_expression(nft, "ct", NUMBERS(NFTA_CT_KEY, NFT_CT_MARK, NFTA_CT_DREG, NFT_REG_1));
	compare(nft, NFT_CMP_NEQ, &mark, sizeof(mark));
}

void nft_match_program(struct nft *nft)
{
	/* This matches every uid. The kernel's own sockets have no owner, so for them there is nothing to load. */
	load_meta(nft, NFT_META_SKUID);
	compare(nft, NFT_CMP_GTE, &(uint32_t){ 0 }, sizeof(uint32_t));
}

static void load_value(struct nft *nft, const void *value, size_t size)
{
	struct expression immediate = expression_begin(nft, "immediate", NUMBERS(NFTA_IMMEDIATE_DREG, NFT_REG_1));
	struct nlattr *data = netlink_nest(nft->rule, NFTA_IMMEDIATE_DATA);
	netlink_put(nft->rule, NFTA_DATA_VALUE, value, size);
	nla_nest_end(nft->rule, data);
	expression_end(nft, immediate);
}

void nft_clear_mark(struct nft *nft)
{
	load_value(nft, &(uint32_t){ 0 }, sizeof(uint32_t));

	add_expression(nft, "meta", NUMBERS(NFTA_META_KEY, NFT_META_MARK, NFTA_META_SREG, NFT_REG_1));
}

static void end_rule(struct nft *nft)
{
	nla_nest_end(nft->rule, nft->expressions);
}

void nft_mark_connection(struct nft *nft, uint32_t mark)
{
	load_value(nft, &mark, sizeof(mark));

	add_expression(nft, "ct", NUMBERS(NFTA_CT_KEY, NFT_CT_MARK, NFTA_CT_SREG, NFT_REG_1));
	end_rule(nft);
}

static void end_with_verdict(struct nft *nft, int code, const char *chain)
{
	struct expression immediate = expression_begin(nft, "immediate", NUMBERS(NFTA_IMMEDIATE_DREG, NFT_REG_VERDICT));
	struct nlattr *data = netlink_nest(nft->rule, NFTA_IMMEDIATE_DATA);
	struct nlattr *verdict = netlink_nest(nft->rule, NFTA_DATA_VERDICT);
	put_number(nft->rule, NFTA_VERDICT_CODE, (uint32_t)code);
	if (chain)
		netlink_put_string(nft->rule, NFTA_VERDICT_CHAIN, chain);
	nla_nest_end(nft->rule, verdict);
	nla_nest_end(nft->rule, data);
	expression_end(nft, immediate);
	end_rule(nft);
}

void nft_accept(struct nft *nft)
{
	end_with_verdict(nft, NF_ACCEPT, NULL);
}

void nft_goto(struct nft *nft, const char *chain)
{
	end_with_verdict(nft, NFT_GOTO, chain);
}

void nft_jump(struct nft *nft, const char *chain)
{
	end_with_verdict(nft, NFT_JUMP, chain);
}

void nft_return(struct nft *nft)
{
	end_with_verdict(nft, NFT_RETURN, NULL);
}

void nft_redirect(struct nft *nft, uint16_t port)
{
	load_value(nft, &(uint16_t){ htons(port) }, sizeof(port));

	add_expression(nft, "redir", NUMBERS(NFTA_REDIR_REG_PROTO_MIN, NFT_REG_1));
	end_rule(nft);
}

void nft_reset(struct nft *nft)
{
	add_expression(nft, "reject", NUMBERS(NFTA_REJECT_TYPE, NFT_REJECT_TCP_RST));
	end_rule(nft);
}

void nft_reject(struct nft *nft)
{
	struct expression reject = expression_begin(nft, "reject", NUMBERS(NFTA_REJECT_TYPE, NFT_REJECT_ICMPX_UNREACH));
	netlink_put(nft->rule, NFTA_REJECT_ICMP_CODE, &(uint8_t){ NFT_REJECT_ICMPX_PORT_UNREACH }, 1);
	expression_end(nft, reject);
	end_rule(nft);
}
