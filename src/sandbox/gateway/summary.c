#include "sandbox/gateway/summary.h"

#include "net/gateway_protocol.h"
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

void gateway_summary(const struct container *container)
{
	struct strings named = { 0 };
	struct bytes content;

	if (file_read(container->dir, GATEWAY_REFUSED, FILE_SIZE_MAX, &content) < 0)
		return;

	struct strings lines = strings_split(content.data, "\n");
	for (size_t i = 0; i < lines.count && i < REFUSALS_SHOWN; i++) {
		const char *subject = arena_copy(lines.items[i], strcspn(lines.items[i], " "));
		const char *reason = text_after(lines.items[i] + strlen(subject), " ") ?: "";
		const char *rule = refusal_rule(subject);

		if (!rule || !(streq(reason, REFUSED_UNLISTED) || streq(reason, REFUSED_PRIVATE))) {
			warning("refused %s: %s", subject, refusal_explain(reason));
		} else if (container->config->sandbox.gateway->sealed) {
			warning("refused %s: lockdown allows nothing", subject);
		} else if (!strings_contain(named, rule)) {
			list_push(&named, rule);
			warning("refused %s%s; to allow it: --allow %s%s", subject,
				streq(reason, REFUSED_PRIVATE) ? ", whose address is private" : "",
				text_for_shell(rule),
				strchr(subject, ':') ? "" : " (add :PORT unless that is 80 or 443)");
		}
	}
	if (lines.count > REFUSALS_SHOWN)
		warning("refused more than these; see: agent-runc audit %s", container->id);
}
