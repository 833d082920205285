#include "sandbox/gateway/learn.h"

#include <stdio.h>

#include "net/gateway_protocol.h"
#include "net/rules.h"
#include "util/arena.h"
#include "util/text.h"

enum {
	FILE_SIZE_MAX = LEARNED_MAX * 512
};

static void add_rules(struct rules *rules, enum rule_effect effect, struct strings patterns)
{
	list_each (pattern, patterns)
		(void)rules_add(rules, effect, *pattern);
}

/* The gateway has read hostile input, so each line is parsed again, and must name one port of one server. */
static struct strings not_yet_allowed(struct strings lines, const struct oci_egress_rules *policy)
{
	struct strings missing = { 0 };
	struct rules rules = { 0 };
	struct pattern server;

	add_rules(&rules, RULE_ALLOW, policy->allow);
	add_rules(&rules, RULE_ALLOW_PUBLIC, policy->allow_public);
	list_each (line, lines)
		if (pattern_parse(*line, &server) == 0 && pattern_is_one_host(&server) && server.port &&
		    !verdict_allows(rules_judge_host(&rules, &server)))
			list_push(&missing, pattern_text(&server));
	rules_clear(&rules);
	strings_sort_unique(&missing);
	return missing;
}

void gateway_print_learned(const struct container *container)
{
	struct strings flags = { 0 };
	struct bytes content;

	if (file_read(container->dir, GATEWAY_LEARNED, FILE_SIZE_MAX, &content) < 0) {
		warning("nothing was learned: %s", fail_message());
		return;
	}

	const struct strings lines = strings_split(content.data, "\n");
	const struct strings missing = not_yet_allowed(lines, &container->config->sandbox.gateway->rules);
	if (lines.count >= LEARNED_MAX)
		warning("only the first %d servers were noted", LEARNED_MAX);
	if (!missing.count) {
		notice("this run reached no host beyond those that the policy allows");
		return;
	}

	list_each (server, missing)
		list_push(&flags, text_for_shell(*server));
	notice("this run needed these hosts beyond the policy; check them, then use this as .agent-runc.json:");
	fprintf(stderr, "{ \"allow\": [\"%s\"] }\n", strings_join(missing, "\", \""));
	notice("or pass: --allow %s", strings_join(flags, " --allow "));
	notice("or run: agent-runc sandbox allow --save %s", strings_join(flags, " "));
}
