#include "project/glob.h"

#include <fnmatch.h>
#include <limits.h>

#include "util/arena.h"
#include "util/text.h"

#define ANY_DIRECTORIES "**"

static char *without_trailing_spaces(const char *pattern)
{
	size_t length = 0;

	for (size_t i = 0; pattern[i]; i++) {
		bool escape = pattern[i] == '\\' && pattern[i + 1];

		i += escape;
		if (escape || pattern[i] != ' ')
			length = i + 1;
	}
	return arena_copy(pattern, length);
}

int glob_parse(const char *pattern, struct glob *glob)
{
	const char *text = without_trailing_spaces(pattern);

	if (*text == '!')
		return fail("a leading ! is not taken; use unmask or unprotect, or \\! for the character");

	/* People write ./NAME for what git spells /NAME. */
	text += text_after(text, "./") != NULL;
	struct strings parts = strings_split(text, "/");
	if (!parts.count || strings_contain(parts, ".") || strings_contain(parts, "..") || text_after(text, "~/"))
		return fail("expected a name or a pattern within the project, as in .gitignore");

	*glob = (struct glob){ .only_directories = text_ends_with(text, "/") };
	if (parts.count == 1 && *text != '/')
		list_push(&glob->parts, ANY_DIRECTORIES);
	list_each (part, parts) {
		bool stars = text_after(*part, ANY_DIRECTORIES) && !(*part)[strspn(*part, "*")];

		list_push(&glob->parts, stars ? ANY_DIRECTORIES : *part);
	}

	/* At the end it stands for one name at least. */
	if (streq(glob->parts.items[glob->parts.count - 1], ANY_DIRECTORIES))
		list_push(&glob->parts, "*");
	return 0;
}

/* The name ends at a slash or at the end of the text. */
static bool part_matches(const char *part, const char *name)
{
	char copy[NAME_MAX + 1];

	if (*part != *name && *part != '*' && *part != '?' && *part != '[' && *part != '\\')
		return false;

	size_t length = strcspn(name, "/");
	if (length > NAME_MAX)
		return false;
	*(char *)mempcpy(copy, name, length) = '\0';
	return fnmatch(part, copy, 0) == 0;
}

static const char *next_name(const char *name)
{
	const char *slash = strchrnul(name, '/');

	return slash + (*slash == '/');
}

/* Only the latest "**" is ever tried again, so no pattern takes more than parts times names. */
static bool parts_match(const char *const *part, const char *name)
{
	const char *const *retry_part = NULL;
	const char *retry_name = NULL;

	while (*name) {
		if (streq(*part, ANY_DIRECTORIES)) {
			retry_part = ++part;
			retry_name = name;
		} else if (*part && part_matches(*part, name)) {
			part++;
			name = next_name(name);
		} else if (retry_part) {
			part = retry_part;
			name = retry_name = next_name(retry_name);
		} else {
			return false;
		}
	}
	return !*part;
}

bool globs_match(struct globs globs, const char *path, bool directory)
{
	const char *slash = strrchr(path, '/');
	const char *name = slash ? slash + 1 : path;

	list_each (glob, globs)
		if ((directory || !glob->only_directories) &&
		    part_matches(glob->parts.items[glob->parts.count - 1], name) &&
		    parts_match(glob->parts.items, path))
			return true;
	return false;
}

bool globs_cover(struct globs globs, const char *path, bool directory)
{
	void *mark = arena_mark();
	char *above = arena_strdup(path);
	bool covered = globs_match(globs, path, directory);

	for (char *slash; !covered && (slash = strrchr(above, '/'));) {
		*slash = '\0';
		covered = globs_match(globs, above, true);
	}
	arena_release(mark);
	return covered;
}

const char *glob_quote(const char *path)
{
	char *pattern = arena_alloc(2 * strlen(path) + sizeof("/"));
	char *end = stpcpy(pattern, "/");

	for (const char *byte = path; *byte; byte++) {
		if (strchr("*?[\\ ", *byte))
			*end++ = '\\';
		*end++ = *byte;
	}
	return strpbrk(path, "\r\n") ? NULL : pattern;
}
