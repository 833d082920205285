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

#include "linux/netlink.h"

/* A transaction: the kernel takes all of it or none. */
struct nft {
	struct netlink_batch batch;
	struct nl_msg *rule;
	struct nlattr *expressions;
};

/* Whether the socket's namespace has our table. */
bool nft_table_exists(int socket);

/* Starts with the creation of our table. If that exists, the commit fails with EEXIST. */
struct nft nft_begin(void);

/* Leaves the message to the caller. */
int nft_commit(struct nft *nft, int socket);

/* A chain that only nft_goto leads to. */
void nft_chain(struct nft *nft, const char *name);

/* A chain on a hook, such as NF_INET_LOCAL_OUT, that drops what no rule accepts. */
void nft_filter_chain(struct nft *nft, const char *name, uint32_t hook);

void nft_rule(struct nft *nft, const char *chain);

void nft_match_loopback(struct nft *nft);
void nft_match_protocol(struct nft *nft, uint8_t protocol);
void nft_match_ipv4_destination(struct nft *nft, in_addr_t address);
void nft_match_icmpv6_type(struct nft *nft, uint8_t type);

/* Packets of a connection that the other side opened. */
void nft_match_reply(struct nft *nft);

/* Packets from a program's socket, as opposed to the kernel's own. */
void nft_match_program(struct nft *nft);

void nft_accept(struct nft *nft);
void nft_goto(struct nft *nft, const char *chain);
void nft_reset(struct nft *nft);
void nft_reject(struct nft *nft);
