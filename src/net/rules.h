/*
 * The allowlist's decisions, as pure functions. With no rules nothing is allowed, and a denial always
 * wins. A decision takes a tree search for each label of a name, or each prefix length in use.
 *
 * This directory holds the network code that the runtime and the gateway share, and nearly all of it is free of
 * I/O. The threat is a second spelling: a name or address that we judge as one host and a resolver, proxy or server
 * reads as another. So each is parsed once into one canonical form (host_name.h, address.h), and the parsers of a
 * sandbox's packets (dns.h, tls_hello.h) refuse whatever could be read in two ways.
 */
#pragma once

#include "net/pattern.h"

enum {
	RULES_MAX = 100000,

	/* Asks whether a name is allowed on some port, as a DNS query does. */
	PORT_ANY = 0,
};

enum rule_effect {
	RULE_ALLOW,        /* without a port: 80 and 443 */
	RULE_ALLOW_PUBLIC, /* the same, but never to a private address; what a wildcard or a group gives */
	RULE_DENY,         /* without a port: all of them */
};

/* Where several rules apply, the verdict that is listed last here wins. */
enum verdict {
	VERDICT_UNLISTED,
	VERDICT_PUBLIC_ONLY,
	VERDICT_ALLOWED,
	VERDICT_DENIED,
};

/* A zeroed struct has no rules. The rules live in the arena. */
struct rules {
	void *tree;
	size_t count;
	bool any_public; /* as if a RULE_ALLOW_PUBLIC covered every name, address and port */
	bool has_prefix[ADDRESS_BITS + 1];
};

static inline bool verdict_allows(enum verdict verdict)
{
	return verdict == VERDICT_ALLOWED || verdict == VERDICT_PUBLIC_ONLY;
}

/* Adds a rule. `text` is a pattern, as pattern.h describes. */
int rules_add(struct rules *rules, enum rule_effect effect, const char *text);

/* Frees what is not in the arena. */
void rules_clear(struct rules *rules);

enum verdict rules_judge_name(const struct rules *rules, const struct host_name *name, uint16_t port);

/*
 * Judges the address about to be dialled. `name` is the verdict on the name that led to it, or
 * VERDICT_UNLISTED if none did. A local address is allowed only by a rule for that very address.
 */
enum verdict rules_judge_address(const struct rules *rules, struct address address, uint16_t port, enum verdict name);

/* Judges one name or one address as the user wrote it, with no lookup. Without a port, that is 443. */
enum verdict rules_judge_host(const struct rules *rules, const struct pattern *host);
