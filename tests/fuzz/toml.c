/* Whatever the user's file and the agent's hold, what is seeded can be read, and has no key that was not chosen. */
#include "util/parse/toml.h"

#include <assert.h>

#include "sandbox/agent_settings.h"
#include "util/arena.h"
#include "util/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	void *mark = arena_mark();
	const struct strings chosen = strings_of("model", "profiles");
	const struct bytes input = { arena_copy(data, size), size };
	struct bytes users = input, merged = bytes_from("model = 'm'");
	struct toml toml;

	if (seed_settings_merge(".toml", chosen, bytes_from(""), &users) == 0) {
		assert(toml_parse(users, &toml) == 0);
		list_each (entry, toml)
			assert(strings_contain(chosen, entry->key.items[0]));
	}

	if (seed_settings_merge(".toml", chosen, input, &merged) == 0) {
		assert(toml_parse(merged, &toml) == 0);
		assert(toml_below(toml, "model").count == 1 && streq(toml_text(toml, "model"), "m"));
	}
	arena_release(mark);
	return 0;
}
