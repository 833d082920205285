#include "policy/load/egress.h"

#include "net/groups.h"
#include "net/rules.h"
#include "policy/load/values.h"
#include "util/arena.h"
#include "util/text.h"

int value_destination(struct setting *value)
{
	const char *group = text_after(value->text, "@");
	struct pattern pattern;

	if (group)
		return value_name(&(struct setting){ .text = group });
	if (pattern_parse(value->text, &pattern) < 0)
		return -1;
	value->text = pattern_text(&pattern);
	return 0;
}

int value_port(struct setting *value)
{
	uint16_t port;

	if (port_parse(value->text, &port) < 0)
		return -1;
	value->number = port;
	value->text = arena_printf("%u", port);
	return 0;
}

int value_published_port(struct setting *value)
{
	const char *colon = strchr(value->text, ':');
	uint16_t host_port, port;

	if (port_parse(arena_copy(value->text, strcspn(value->text, ":")), &host_port) < 0 ||
	    port_parse(colon ? colon + 1 : value->text, &port) < 0)
		return -1;
	value->number = (uint64_t)host_port << 16 | port;
	value->text = arena_printf("%u:%u", host_port, port);
	return 0;
}

struct oci_published_port published_port_of(const struct setting *value)
{
	return (struct oci_published_port){ .host_port = (uint16_t)(value->number >> 16),
					    .port = (uint16_t)value->number };
}

static int expand(struct strings values, struct strings *listed, struct strings *from_groups)
{
	list_each (value, values) {
		const char *group = text_after(*value, "@");

		if (!group)
			list_push(listed, *value);
		else if (groups_read(group, from_groups) < 0)
			return -1;
	}
	strings_sort_unique(listed);
	strings_sort_unique(from_groups);
	return 0;
}

static bool names_loopback(const struct pattern *pattern)
{
	if (pattern->kind == PATTERN_NETWORK)
		return pattern->bits == ADDRESS_BITS && address_is_loopback(pattern->network);
	return streq(pattern->name.text, "localhost");
}

/*
 * A connection to loopback never leaves the sandbox. A rule for a loopback address has a use only beside an allowed
 * name that resolves to that address.
 */
static void warn_of_loopback(struct strings allow)
{
	struct LIST(struct pattern) useless = { 0 };
	bool has_name = false;
	struct pattern pattern;

	list_each (text, allow) {
		if (pattern_parse(*text, &pattern) < 0)
			continue;
		if (names_loopback(&pattern))
			list_push(&useless, pattern);
		else if (pattern.kind != PATTERN_NETWORK)
			has_name = true;
	}
	list_each (rule, useless)
		if (rule->kind != PATTERN_NETWORK || !has_name)
			warning("allow %s has no effect, since the sandbox has its own loopback; use --host-port %s",
				pattern_text(rule), rule->port ? arena_printf("%u", rule->port) : "PORT");
}

int egress_rules(struct strings allow, struct strings deny, struct oci_egress_rules *rules)
{
	*rules = (struct oci_egress_rules){ 0 };
	if (expand(allow, &rules->allow, &rules->allow_public) < 0 || expand(deny, &rules->deny, &rules->deny) < 0)
		return -1;
	if (rules->allow.count + rules->allow_public.count + rules->deny.count > RULES_MAX)
		return fail("there are more than %d allow and deny rules", RULES_MAX);
	warn_of_loopback(rules->allow);
	return 0;
}
