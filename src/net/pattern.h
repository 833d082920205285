/* What `allow` and `deny` take: HOST[:PORT], *.DOMAIN[:PORT], ADDRESS[:PORT] and CIDR[:PORT]. */
#pragma once

#include "net/address.h"
#include "net/host_name.h"

enum pattern_kind {
	PATTERN_HOST,
	PATTERN_SUBDOMAINS, /* at any depth, and not the domain itself */
	PATTERN_NETWORK,
};

struct pattern {
	enum pattern_kind kind;
	struct host_name name;
	struct address network;
	unsigned bits; /* the prefix length, counted within 128 bits for IPv4 too */
	uint16_t port; /* 0 if none was given */
};

/* An IPv6 address takes brackets before a port. */
int pattern_parse(const char *text, struct pattern *pattern);

/* Returns the pattern's canonical spelling, in the arena. */
char *pattern_text(const struct pattern *pattern);

/* Whether the pattern is one name or one address. */
static inline bool pattern_is_one_host(const struct pattern *pattern)
{
	return pattern->kind == PATTERN_HOST || (pattern->kind == PATTERN_NETWORK && pattern->bits == ADDRESS_BITS);
}

/* Parses a number from 1 to 65535. */
int port_parse(const char *text, uint16_t *port);
