/* Any bytes are refused as a config.json, or give a config that is saved and read back unchanged. */
#include "libocispec/config.h"

#include <stdlib.h>
#include <string.h>

#include "libocispec/tree.h"
#include "util/arena.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct bytes rewritten(struct bytes text)
{
	struct oci_config config = { 0 };

	if (json_decode(&oci_config_type, text, &config) < 0)
		return (struct bytes){ 0 };
	return json_encode(&oci_config_type, &config, JSON_COMPACT);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	void *mark = arena_mark();
	struct bytes text = { (char *)data, size };
	struct bytes first = rewritten(text);

	if (first.data) {
		struct bytes second = rewritten(first);

		if (!second.data || strcmp(first.data, second.data) != 0)
			abort();
	}
	json_parse(text, JSON_WITH_COMMENTS);
	arena_release(mark);
	return 0;
}
