#include "sandbox/gateway/summary.h"

#include "net/gateway_protocol.h"
#include "net/groups.h"
#include "net/pattern.h"
#include "util/arena.h"
#include "util/text.h"

enum {
	FILE_SIZE_MAX = 64 * 1024
};

static const struct json_pair explanations[] = {
	{ "denied", "a deny rule covers it" },
	{ "local-address", "it is a loopback or link-local address; see --host-port" },
	{ "unreachable", "it is allowed, but did not answer" },
	{ REFUSED_PROXY_UNREACHABLE, "the upstream proxy did not answer; check http_proxy and https_proxy" },
	{ "no-tls-server-name", "the TLS client did not say which server it wants" },
	{ "bad-tls-hello", "the client's first bytes were not a proper TLS hello" },
};

const char *refusal_explain(const char *reason)
{
	const char *status = text_after(reason, REFUSED_PROXY_STATUS);

	if (status)
		return arena_printf("the upstream proxy answered with HTTP status %s", status);
	array_each (explanation, explanations)
		if (streq(explanation->key, reason))
			return explanation->value;
	return reason;
}

/*
 * The rule that would allow `subject`, or NULL unless that is a single host. The gateway has read hostile input, and
 * the user may paste the rule into a shell.
 */
const char *refusal_rule(const char *subject)
{
	struct pattern pattern;

	if (pattern_parse(subject, &pattern) < 0 || !pattern_is_one_host(&pattern))
		return NULL;
	if (pattern.port == 80 || pattern.port == 443)
		pattern.port = 0;
	return pattern_text(&pattern);
}

/* The first group that lists this very rule, as @GROUP, or else the rule. */
static const char *group_or_rule(const char *rule)
{
	struct strings groups = groups_list();

	list_each (group, groups) {
		struct strings patterns = { 0 };

		if (groups_read(*group, &patterns) == 0 && strings_contain(patterns, rule))
			return arena_printf("@%s", *group);
	}
	return rule;
}

static void add_once(struct strings *list, const char *text)
{
	if (!strings_contain(*list, text))
		list_push(list, text);
}

/* The refusals that a rule would have prevented. */
struct unlisted {
	struct strings subjects, rules;
	bool port_unknown;
};

static void add_unlisted(struct unlisted *unlisted, const char *subject, const char *rule, bool is_private)
{
	/* A group never leads to a private address. */
	const char *advice = is_private ? rule : group_or_rule(rule);

	add_once(&unlisted->subjects, is_private ? arena_printf("%s, whose address is private", subject) : subject);
	add_once(&unlisted->rules, text_for_shell(advice));
	unlisted->port_unknown |= advice == rule && !strchr(subject, ':');
}

/* Prints one line for each reason. `others` has the reasons as keys, and their subjects as values. */
static void report_others(struct json_map others)
{
	struct strings reasons = { 0 };

	list_each (refusal, others)
		add_once(&reasons, refusal->key);
	list_each (reason, reasons) {
		struct strings subjects = { 0 };

		list_each (refusal, others)
			if (streq(refusal->key, *reason))
				add_once(&subjects, refusal->value);
		warning("refused %s: %s", strings_join(subjects, ", "), *reason);
	}
}

void gateway_summary(const struct container *container)
{
	struct unlisted unlisted = { 0 };
	struct json_map others = { 0 };
	struct bytes content;

	if (file_read(container->dir, GATEWAY_REFUSED, FILE_SIZE_MAX, &content) < 0)
		return;

	struct strings lines = strings_split(content.data, "\n");
	for (size_t i = 0; i < lines.count && i < REFUSALS_SHOWN; i++) {
		const char *subject = arena_copy(lines.items[i], strcspn(lines.items[i], " "));
		const char *reason = text_after(lines.items[i] + strlen(subject), " ") ?: "";
		const char *rule = refusal_rule(subject);

		if (!rule || !(streq(reason, REFUSED_UNLISTED) || streq(reason, REFUSED_PRIVATE)))
			list_push(&others, (struct json_pair){ refusal_explain(reason), subject });
		else if (container->config->sandbox.gateway->sealed)
			list_push(&others, (struct json_pair){ "lockdown allows nothing", subject });
		else
			add_unlisted(&unlisted, subject, rule, streq(reason, REFUSED_PRIVATE));
	}

	report_others(others);
	if (unlisted.rules.count)
		warning("refused %s; to allow %s: --allow %s%s", strings_join(unlisted.subjects, ", "),
			unlisted.subjects.count > 1 ? "them" : "it", strings_join(unlisted.rules, " --allow "),
			unlisted.port_unknown ? " (add :PORT unless that is 80 or 443)" : "");
	if (lines.count > REFUSALS_SHOWN)
		warning("refused more than these; see: agent-runc audit %s", container->id);
}
