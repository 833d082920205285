/* The answer about a host, by the same rules as the gateway's. */
#include "why/host.h"

#include "net/rules.h"
#include "net/url.h"
#include "util/arena.h"
#include "util/text.h"

/* Returns what these patterns alone say of a host. The policy has checked them. */
static enum verdict judge_by(enum rule_effect effect, struct strings patterns, const struct pattern *host)
{
	struct rules rules = { 0 };

	list_each (pattern, patterns)
		(void)rules_add(&rules, effect, *pattern);

	const enum verdict verdict = rules_judge_host(&rules, host);
	rules_clear(&rules);
	return verdict;
}

/* The groups have been merged, so if no single pattern matches, every group of that key is named. */
static void say_rule(const struct question *question, const char *key, const struct pattern *host)
{
	const enum rule_effect effect = streq(key, "deny") ? RULE_DENY : RULE_ALLOW;
	struct strings groups = { 0 };

	list_each (setting, question->policy->info.settings) {
		if (!streq(setting->key, key))
			continue;
		if (*setting->value == '@') {
			list_push(&groups, arena_printf("%s=%s (%s)", key, setting->value, setting->layer));
		} else if (judge_by(effect, strings_of(setting->value), host) != VERDICT_UNLISTED) {
			say_setting(setting);
			return;
		}
	}
	say_cause("%s", groups.count ? strings_join(groups, " or ") : "--learn");
}

static void explain_loopback(const struct question *question, const char *text, uint16_t port)
{
	const char *number = port ? arena_printf("%u", port) : "PORT";

	list_each (setting, question->policy->info.settings) {
		if (streq(setting->key, "host-port") && streq(setting->value, number)) {
			say_outcome("%s leads to that port on the host's loopback.", text);
			say_setting(setting);
			return;
		}
	}
	say_outcome("%s is the sandbox's own loopback, and not the host's.", text);
	say_setting(setting_of(question, "network"));
	say_flag(question, true, "host-port", number);
}

static void explain_unlisted(const struct question *question, struct pattern host)
{
	const struct oci_setting *lockdown = setting_of(question, "profile");
	const char *name = question->policy->name;

	say_outcome("%s is refused, since no rule allows it.", pattern_text(&host));
	say_setting(lockdown->layer ? lockdown : setting_of(question, "network"));
	if (host.port == HTTP_PORT || host.port == HTTPS_PORT)
		host.port = 0;
	if (name && !lockdown->layer)
		say_change("agent-runc sandbox allow %s %s", name, text_for_shell(pattern_text(&host)));
	say_flag(question, true, "allow", pattern_text(&host));
}

void explain_host(const struct question *question, const struct pattern *host)
{
	const struct oci_egress_rules *rules = &question->policy->rules;
	const struct oci_setting *network = setting_of(question, "network");
	const char *text = pattern_text(host);
	const bool named = host->kind == PATTERN_HOST;
	const enum verdict listed = judge_by(RULE_ALLOW, rules->allow, host);
	const bool learned = rules->any_public && (named || address_class(host->network) == ADDRESS_PUBLIC);

	if (streq(network->value, "open")) {
		say_outcome("%s is allowed, since the network is open.", text);
		say_setting(network);
		say_flag(question, false, "network", "none");
	} else if (named ? streq(host->name.text, "localhost") : address_is_loopback(host->network)) {
		explain_loopback(question, text, host->port);
	} else if (judge_by(RULE_DENY, rules->deny, host) == VERDICT_DENIED) {
		say_outcome("%s is refused, whatever allows it.", text);
		say_rule(question, "deny", host);
		say_change("remove that deny rule");
	} else if (verdict_allows(listed) || verdict_allows(judge_by(RULE_ALLOW_PUBLIC, rules->allow_public, host)) ||
		   learned) {
		say_outcome("%s is allowed%s.", text,
			    named && listed != VERDICT_ALLOWED ? ", as long as its address is public" : "");
		say_rule(question, "allow", host);
		say_flag(question, false, "deny", text);
	} else {
		explain_unlisted(question, *host);
	}
}
