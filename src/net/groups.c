#include "net/groups.h"

#include "net/pattern.h"
#include "util/arena.h"
#include "util/fail.h"
#include "util/file.h"
#include "util/path.h"
#include "util/text.h"

enum {
	GROUP_SIZE_MAX = 4 << 20
};

static const char *const group_directories[] = { SYSCONFDIR "/agent-runc/groups", PKGDATADIR "/groups" };

static int add_lines(const char *path, const char *text, struct strings *patterns)
{
	struct strings lines = strings_split(text_past_byte_order_mark(text), "\r\n");
	struct pattern pattern;

	list_each (line, lines) {
		struct strings words = strings_split(arena_copy(*line, strcspn(*line, "#")), " \t");

		list_each (word, words) {
			if (pattern_parse(*word, &pattern) < 0)
				return fail_within("%s", path);
			list_push(patterns, pattern_text(&pattern));
		}
	}
	return 0;
}

struct strings groups_list(void)
{
	struct strings known = { 0 }, names;

	array_each (directory, group_directories)
		if (dir_list(AT_FDCWD, *directory, &names) == 0)
			list_append(&known, names);
	strings_sort_unique(&known);
	return known;
}

int groups_read(const char *group, struct strings *patterns)
{
	struct bytes content;

	array_each (directory, group_directories) {
		const char *path = path_join(*directory, group);

		int found = file_read_optional(AT_FDCWD, path, GROUP_SIZE_MAX, &content);
		if (found < 0)
			return -1;
		if (found && memchr(content.data, '\0', content.size))
			return fail("%s is not UTF-8 text", path);
		if (found)
			return add_lines(path, content.data, patterns);
	}
	return fail("there is no group @%s; there are: @%s", group, strings_join(groups_list(), " @"));
}
