/*
 * The allowlist's decisions, as pure functions. No rules means nothing is allowed, and a denial always
 * wins. A decision takes a tree search for each label of a name, or each prefix length in use.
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

/* Later ones outrank earlier ones. */
enum verdict {
	VERDICT_UNLISTED,
	VERDICT_PUBLIC_ONLY,
	VERDICT_ALLOWED,
	VERDICT_DENIED,
};

/* Zeroed, it has no rules. They live in the arena. */
struct rules {
	void *tree;
	size_t count;
	bool has_prefix[ADDRESS_BITS + 1];
};

static inline bool verdict_allows(enum verdict verdict)
{
	return verdict == VERDICT_ALLOWED || verdict == VERDICT_PUBLIC_ONLY;
}

/* `text` is a pattern. */
int rules_add(struct rules *rules, enum rule_effect effect, const char *text);

/* Frees what is not in the arena. */
void rules_clear(struct rules *rules);

enum verdict rules_judge_name(const struct rules *rules, const struct host_name *name, uint16_t port);

/*
 * Judges the address about to be dialled. `name` is the verdict on the name that led to it, or
 * VERDICT_UNLISTED if none did. A local address is allowed only by a rule for that very address.
 */
enum verdict rules_judge_address(const struct rules *rules, struct address address, uint16_t port, enum verdict name);
