#include "net/rules.h"

#include <search.h>
#include <string.h>

#include "util/arena.h"
#include "util/list.h"

struct port_rule {
	uint16_t port;
	enum verdict verdict;
};

/* All the rules for one name, wildcard or network. */
struct target {
	enum pattern_kind kind;
	const char *name;
	struct address network;
	unsigned bits;
	struct LIST(struct port_rule) ports;
};

static int compare_targets(const void *first, const void *second)
{
	const struct target *a = first, *b = second;

	if (a->kind != b->kind)
		return (int)a->kind - (int)b->kind;
	if (a->kind != PATTERN_NETWORK)
		return strcmp(a->name, b->name);
	if (a->bits != b->bits)
		return (int)a->bits - (int)b->bits;
	return memcmp(&a->network, &b->network, sizeof(a->network));
}

static enum verdict verdict_of(enum rule_effect effect, enum pattern_kind kind)
{
	if (effect == RULE_DENY)
		return VERDICT_DENIED;
	return effect == RULE_ALLOW && kind != PATTERN_SUBDOMAINS ? VERDICT_ALLOWED : VERDICT_PUBLIC_ONLY;
}

int rules_add(struct rules *rules, enum rule_effect effect, const char *text)
{
	struct pattern pattern;

	if (rules->count == RULES_MAX)
		return fail("there are more than %d allow and deny rules", RULES_MAX);
	if (pattern_parse(text, &pattern) < 0)
		return -1;

	struct target *target = arena_new(struct target);
	*target = (struct target){ .kind = pattern.kind,
				   .name = arena_strdup(pattern.name.text),
				   .network = pattern.network,
				   .bits = pattern.bits };
	struct target **kept = tsearch(target, &rules->tree, compare_targets);
	if (!kept)
		return fail("out of memory");

	list_push(&(*kept)->ports, (struct port_rule){ pattern.port, verdict_of(effect, pattern.kind) });
	if (pattern.kind == PATTERN_NETWORK)
		rules->has_prefix[pattern.bits] = true;
	rules->count++;
	return 0;
}

static void leave_to_arena(void *target)
{
	(void)target;
}

void rules_clear(struct rules *rules)
{
	tdestroy(rules->tree, leave_to_arena);
	*rules = (struct rules){ 0 };
}

static bool applies(const struct port_rule *rule, uint16_t port)
{
	if (rule->verdict == VERDICT_DENIED)
		return !rule->port || rule->port == port;
	if (port == PORT_ANY)
		return true;
	if (rule->port)
		return rule->port == port;
	return port == 80 || port == 443;
}

static enum verdict higher(enum verdict a, enum verdict b)
{
	return a > b ? a : b;
}

static enum verdict judge(const struct rules *rules, struct target key, uint16_t port)
{
	struct target **found = tfind(&key, &rules->tree, compare_targets);
	enum verdict verdict = VERDICT_UNLISTED;

	if (!found)
		return verdict;
	list_each (rule, (*found)->ports)
		if (applies(rule, port))
			verdict = higher(verdict, rule->verdict);
	return verdict;
}

enum verdict rules_judge_name(const struct rules *rules, const struct host_name *name, uint16_t port)
{
	enum verdict verdict = judge(rules, (struct target){ .kind = PATTERN_HOST, .name = name->text }, port);

	for (const char *dot = strchr(name->text, '.'); dot; dot = strchr(dot + 1, '.')) {
		struct target domain = { .kind = PATTERN_SUBDOMAINS, .name = dot + 1 };

		verdict = higher(verdict, judge(rules, domain, port));
	}
	return rules->any_public ? higher(verdict, VERDICT_PUBLIC_ONLY) : verdict;
}

/* Considers the networks of at least `shortest` bits. No IPv6 network holds an IPv4 address. */
static enum verdict judge_networks(const struct rules *rules, struct address address, uint16_t port, unsigned shortest)
{
	enum verdict verdict = VERDICT_UNLISTED;

	if (address_family(address) == AF_INET && shortest < ADDRESS_IPV4_START)
		shortest = ADDRESS_IPV4_START;
	for (unsigned bits = shortest; bits <= ADDRESS_BITS; bits++) {
		if (!rules->has_prefix[bits])
			continue;

		struct target network = { PATTERN_NETWORK, .network = address_prefix(address, bits), .bits = bits };
		verdict = higher(verdict, judge(rules, network, port));
	}
	return verdict;
}

enum verdict rules_judge_address(const struct rules *rules, struct address address, uint16_t port, enum verdict name)
{
	enum verdict listed = judge_networks(rules, address, port, 0);
	enum address_class class = address_class(address);
	struct address real = address_unwrap(address);

	if (higher(name, listed) == VERDICT_DENIED || judge_networks(rules, real, port, 0) == VERDICT_DENIED)
		return VERDICT_DENIED;
	if (class == ADDRESS_LOCAL)
		return judge_networks(rules, address, port, ADDRESS_BITS);

	enum verdict verdict = higher(name, listed);
	if (rules->any_public)
		verdict = higher(verdict, VERDICT_PUBLIC_ONLY);
	return verdict == VERDICT_PUBLIC_ONLY && class != ADDRESS_PUBLIC ? VERDICT_UNLISTED : verdict;
}

enum verdict rules_judge_host(const struct rules *rules, const struct pattern *host)
{
	const uint16_t port = host->port ? host->port : 443;

	if (host->kind == PATTERN_HOST)
		return rules_judge_name(rules, &host->name, port);
	return rules_judge_address(rules, host->network, port, VERDICT_UNLISTED);
}
