/* A pattern that parses has one spelling, and as a rule it matches what it names. */
#include <assert.h>
#include <string.h>

#include "net/rules.h"
#include "util/arena.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_denial(const char *text, const struct pattern *pattern)
{
	struct rules rules = { 0 };
	uint16_t port = pattern->port ? pattern->port : 443;

	assert(rules_add(&rules, RULE_ALLOW, text) == 0 && rules_add(&rules, RULE_DENY, text) == 0);
	if (pattern->kind == PATTERN_NETWORK)
		assert(rules_judge_address(&rules, pattern->network, port, VERDICT_ALLOWED) == VERDICT_DENIED);
	else
		assert(rules_judge_name(&rules, &pattern->name, port) ==
		       (pattern->kind == PATTERN_HOST ? VERDICT_DENIED : VERDICT_UNLISTED));
	rules_clear(&rules);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	void *mark = arena_mark();
	const char *text = arena_copy(data, size);
	struct pattern pattern, again;

	if (pattern_parse(text, &pattern) == 0) {
		const char *spelling = pattern_text(&pattern);

		assert(pattern_parse(spelling, &again) == 0);
		assert(strcmp(pattern_text(&again), spelling) == 0);
		assert(again.kind == pattern.kind && again.port == pattern.port && again.bits == pattern.bits);
		check_denial(text, &pattern);
	}
	arena_release(mark);
	return 0;
}
