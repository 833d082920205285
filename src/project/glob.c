#include "project/glob.h"

#include <fnmatch.h>
#include <limits.h>
#include <strings.h>

#include "util/arena.h"
#include "util/text.h"

#define ANY_DIRECTORIES "**"
#define SPECIAL_BYTES "*?[]\\"

/* A set of parts, and the state after the last part, must fit in 64 bits. */
enum {
	PARTS_MAX = 60
};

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

/* Returns the "]" that closes the bracket expression at `open`, or NULL. */
static const char *closing_bracket(const char *open)
{
	const char *byte = open + 1;

	byte += *byte == '!' || *byte == '^';
	byte += *byte == ']';
	for (; *byte && *byte != ']'; byte++) {
		const char *class_end = text_after(byte, "[:") ? strchr(byte, ']') : NULL;

		if (class_end && class_end[-1] == ':')
			byte = class_end;
		else if (*byte == '\\' && byte[1])
			byte++;
	}
	return *byte ? byte : NULL;
}

/* Refuses what a shell would expand, or what git would silently never match. */
static int check_syntax(const char *text)
{
	bool in_braces = false, has_comma = false;

	for (const char *byte = text; *byte; byte++) {
		if (*byte == '\\') {
			byte++;
			if (!*byte || *byte == '/')
				return fail("a name ends in a backslash; remove it, or write \\\\ for the character");
		} else if (*byte == '[') {
			const char *close = closing_bracket(byte);

			if (!close || memchr(byte, '/', (size_t)(close - byte)))
				return fail("a [ is not closed; add the ], or write \\[ for the character");
			byte = close;
		} else if (*byte == '{') {
			in_braces = true;
		} else if (*byte == ',') {
			has_comma = in_braces;
		} else if (*byte == '}') {
			if (has_comma)
				return fail("braces are not expanded; give one pattern for each alternative, "
					    "or write \\{ for the character");
			in_braces = false;
		}
	}
	return 0;
}

static void note_ending(struct glob *glob)
{
	const char *last = glob->parts.items[glob->parts.count - 1];

	glob->ending = last + strlen(last);
	while (glob->ending > last && !strchr(SPECIAL_BYTES, glob->ending[-1]))
		glob->ending--;
	glob->ending_length = strlen(glob->ending);
	glob->ending_is_whole_name = glob->ending == last;
}

int glob_parse(const char *pattern, struct glob *glob)
{
	const char *text = without_trailing_spaces(pattern);

	if (*text == '!')
		return fail("a leading ! is not supported; use unmask or unprotect, or write \\! for the character");
	if (strlen(text) >= PATH_MAX)
		return fail("the pattern is longer than any path; shorten it");
	if (check_syntax(text) < 0)
		return -1;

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

	/* A final "**" stands for at least one name. */
	if (streq(glob->parts.items[glob->parts.count - 1], ANY_DIRECTORIES))
		list_push(&glob->parts, "*");
	if (glob->parts.count > PARTS_MAX)
		return fail("the pattern has more than %d parts; use ** for some of its directories", PARTS_MAX);
	note_ending(glob);
	return 0;
}

/* Setting this bit makes the two cases of an ASCII letter equal, so bytes that still differ cannot match. */
static bool may_be_equal(char a, char b)
{
	return (a | ('a' ^ 'A')) == (b | ('a' ^ 'A'));
}

static bool part_matches(const struct glob *glob, const char *part, const char *name, size_t length)
{
	char copy[NAME_MAX + 1];

	if (length > NAME_MAX || (!may_be_equal(*part, *name) && !strchr(SPECIAL_BYTES, *part)))
		return false;
	*(char *)mempcpy(copy, name, length) = '\0';
	return fnmatch(part, copy, glob->folds_case ? FNM_CASEFOLD : 0) == 0;
}

static uint64_t bit(size_t part)
{
	return UINT64_C(1) << part;
}

static bool is_any_directories(const struct glob *glob, size_t part)
{
	return streq(glob->parts.items[part], ANY_DIRECTORIES);
}

/* A "**" may match no directory at all, so the part after it is reached with it. */
static uint64_t reach(const struct glob *glob, size_t part)
{
	uint64_t parts = bit(part);

	while (is_any_directories(glob, part))
		parts |= bit(++part);
	return parts;
}

/* Returns the set of parts that may match the next name after `path`. The bit past the last part means a match. */
static uint64_t follow(const struct glob *glob, const char *path)
{
	uint64_t parts = reach(glob, 0);

	while (*path && parts) {
		const size_t length = strcspn(path, "/");
		uint64_t next = 0;

		for (size_t part = 0; part < glob->parts.count; part++) {
			if (!(parts & bit(part)))
				continue;
			if (is_any_directories(glob, part))
				next |= reach(glob, part);
			else if (part_matches(glob, glob->parts.items[part], path, length))
				next |= reach(glob, part + 1);
		}
		parts = next;
		path += length + (path[length] == '/');
	}
	return parts;
}

uint64_t glob_progress(const struct glob *glob, const char *directory)
{
	return follow(glob, directory) & ~bit(glob->parts.count);
}

bool glob_is_under_way(const struct glob *glob, const char *directory)
{
	return glob_progress(glob, directory) & ~reach(glob, 0);
}

/* Nearly every name fails the first two tests, which call no function. */
static bool last_part_matches(const struct glob *glob, const char *name, size_t length)
{
	if (glob->ending_is_whole_name ? length != glob->ending_length : length < glob->ending_length)
		return false;

	const char *ending = name + length - glob->ending_length;
	if (!may_be_equal(*ending, *glob->ending) || strcasecmp(ending, glob->ending) != 0)
		return false;
	return part_matches(glob, glob->parts.items[glob->parts.count - 1], name, length);
}

bool globs_match(struct globs globs, const char *path, bool directory)
{
	const char *slash = strrchr(path, '/');
	const char *name = slash ? slash + 1 : path;
	const size_t length = strlen(name);

	list_each (glob, globs)
		if ((directory || !glob->only_directories) && last_part_matches(glob, name, length) &&
		    (follow(glob, path) & bit(glob->parts.count)))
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
		if (strchr("*?[{\\ ", *byte))
			*end++ = '\\';
		*end++ = *byte;
	}
	return strpbrk(path, "\r\n") ? NULL : pattern;
}
