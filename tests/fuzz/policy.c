/* Any bytes are refused as a policy file, by its name, or give only values that the rules can rely on. */
#include <stdlib.h>

#include "policy/load/layer.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool is_sound(const struct layer_entry *entry)
{
	const struct policy_key *key = entry->key;
	const struct setting *value = &entry->value;

	if (key->traits & KEY_HOST_PATH)
		return streq(value->text, path_clean(value->text));
	if (key->kind == KEY_LIMIT)
		return value->number > 0 && value->number <= INT64_MAX;
	if (key->kind == KEY_CHOICE)
		return streq(policy_key_choices(key).items[value->number], value->text);
	return !text_empty(value->text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	void *mark = arena_mark();
	struct layer layer = { .name = "policy.json", .directory = "/project" };

	if (layer_read_file(&layer, (struct bytes){ (char *)data, size }) < 0 &&
	    !text_after(fail_message(), "policy.json: "))
		abort();
	list_each (entry, layer.entries)
		if (!is_sound(entry))
			abort();
	if (layer.extends && strchr(layer.extends, '/'))
		abort();

	arena_release(mark);
	return 0;
}
