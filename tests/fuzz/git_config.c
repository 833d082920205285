/* Whatever a sandbox writes, the host's configuration gains no setting outside the harmless sections. */
#include <assert.h>

#include "git/merge.h"
#include "util/arena.h"
#include "util/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char host[] = "[remote \"origin\"]\n\turl = https://example.org/x\n[branch \"a\"] merge = b\n"
			   "[core]\n\teditor = vi\\";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	void *mark = arena_mark();
	struct git_merge merge = { "/nowhere", host, { arena_copy(data, size), size }, .onto = host };
	struct git_settings settings;

	if (git_merge(&merge) == 0) {
		assert(git_config_parse(bytes_from(merge.text), &settings) == 0);
		assert(streq(git_config_value(settings, "core", NULL, "editor"), "vi"));
		list_each (setting, settings)
			assert(strings_contain(strings_of("branch", "submodule", "lfs"), setting->section) ||
			       streq(setting->value, "vi") || streq(setting->value, "https://example.org/x"));
	}
	arena_release(mark);
	return 0;
}
