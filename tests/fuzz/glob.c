/* The first line is a pattern and the second a path. What covers a directory covers all in it. */
#include "project/glob.h"

#include <assert.h>
#include <stdint.h>
#include <string.h>

#include "util/arena.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	void *mark = arena_mark();
	char *path = arena_copy(data, size);
	const char *pattern = strsep(&path, "\n");
	struct globs globs = { 0 };
	struct glob glob;

	if (path && glob_parse(pattern, &glob) == 0) {
		list_push(&globs, glob);
		assert(!globs_cover(globs, path, true) || globs_cover(globs, arena_printf("%s/x", path), false));
	}
	arena_release(mark);
	return 0;
}
