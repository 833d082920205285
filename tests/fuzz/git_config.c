/* Whatever a sandbox writes, the host keeps its programs and URLs, gains no program, and shows no login. */
#include <assert.h>

#include "git/logins.h"
#include "git/merge.h"
#include "util/arena.h"
#include "util/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define URL "https://me:s3cr3t@example.org/x"

static const char host[] = "[remote \"origin\"]\n\turl = " URL "\n[branch \"a\"] merge = b\n[core]\n\teditor = vi\\";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	void *mark = arena_mark();
	struct git_merge merge = { git_without_logins(host, host), arena_copy(data, size), host, .held = host };
	struct git_settings settings;

	if (git_merge(&merge) == 0) {
		assert(git_config_parse(bytes_from(merge.new_real), &settings) == 0);
		assert(streq(git_config_value(settings, "core", NULL, "editor"), "vi"));
		assert(streq(git_config_value(settings, "remote", "origin", "url"), URL));

		const struct git_named_files files = git_config_named_files(settings);
		assert(!files.hook_directories.count && !files.programs.count && !files.includes.count);
		assert(strstr(merge.after, "s3cr3t") ||
		       !strstr(git_without_logins(merge.new_held, merge.new_real), "me:s3cr3t"));

		assert(git_config_parse(bytes_from(merge.new_held), &settings) == 0);
		git_config_named_files(settings);
	}
	git_todo_is_harmless((struct bytes){ arena_copy(data, size), size });
	arena_release(mark);
	return 0;
}
