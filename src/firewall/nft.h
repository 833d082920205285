/*
 * The pieces of nftables that our rules are made of, all in one table for IPv4 and IPv6. A rule is a run of
 * matches and one verdict, which ends it:
 *
 *   nft_rule(&nft, "output");
 *   nft_match_protocol(&nft, IPPROTO_TCP);
 *   nft_reset(&nft);
 */
#pragma once

#include <netinet/in.h>

#include <linux/netfilter/nf_conntrack_tuple_common.h>

#include "linux/netlink.h"
#include "net/address.h"

enum {
	LOOPBACK_INDEX = 1, /* in every namespace */
	NFT_NOTE_MAX = 127,
};

/* A transaction: the kernel takes all of it or none. */
struct nft {
	struct netlink_batch batch;
	struct nl_msg *rule;
	struct nlattr *expressions;
};

/* Whether the socket's namespace has our table. */
bool nft_table_exists(int socket);
bool nft_chain_exists(int socket, const char *name);

/* The commit fails with EEXIST if the table or a chain that it makes is there already. */
struct nft nft_begin(void);
void nft_table(struct nft *nft);

/* On failure it sets errno, and leaves the message to the caller. */
int nft_commit(struct nft *nft, int socket);

/* Adds a chain that only nft_goto or nft_jump leads to. */
void nft_chain(struct nft *nft, const char *name);

/* Adds an empty chain whose comment is the first NFT_NOTE_MAX bytes of `text`. */
void nft_note(struct nft *nft, const char *name, const char *text);

/* Returns the comment that nft_note stored, or NULL if there is none. */
const char *nft_read_note(int socket, const char *name);

/* Adds a chain on a hook, such as NF_INET_LOCAL_OUT, that drops what no rule accepts. */
void nft_filter_chain(struct nft *nft, const char *name, uint32_t hook);

/* Adds a chain that sees the first packet of each connection that is opened from inside, before the filter. */
void nft_redirect_chain(struct nft *nft, const char *name);

void nft_rule(struct nft *nft, const char *chain);

void nft_match_loopback(struct nft *nft);
void nft_match_protocol(struct nft *nft, uint8_t protocol);
void nft_match_mark(struct nft *nft, uint32_t mark);
void nft_match_source(struct nft *nft, struct address address);
void nft_match_icmpv6_type(struct nft *nft, uint8_t type);

/* `bits` counts within the network's own family, and is not 0. */
void nft_match_destination(struct nft *nft, struct address network, unsigned bits);

enum nft_port {
	PORT_SOURCE,
	PORT_DESTINATION,
};
void nft_match_udp_port(struct nft *nft, enum nft_port which, uint16_t port);

/* Neither matches a packet that belongs to no connection. */
void nft_match_direction(struct nft *nft, enum ip_conntrack_dir direction);
void nft_match_connection_without(struct nft *nft, uint32_t mark);

/* Matches packets from a program's socket, as opposed to the kernel's own. */
void nft_match_program(struct nft *nft);

/* Clears the packet's mark. This is no verdict, so the rule goes on. */
void nft_clear_mark(struct nft *nft);

/* Marks the packet's connection, and ends the rule without a verdict. */
void nft_mark_connection(struct nft *nft, uint32_t mark);

void nft_accept(struct nft *nft);
void nft_goto(struct nft *nft, const char *chain);
void nft_jump(struct nft *nft, const char *chain);
void nft_return(struct nft *nft);
void nft_redirect(struct nft *nft, uint16_t port); /* to that port on loopback */
void nft_reset(struct nft *nft);
void nft_reject(struct nft *nft);
