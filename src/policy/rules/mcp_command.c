#include "policy/rules/mcp_command.h"

#include <stdlib.h>

#include "policy/host/writable.h"
#include "util/arena.h"
#include "util/fail.h"
#include "util/path.h"
#include "util/program.h"
#include "util/text.h"

/* What may stand beside a path within a word: --config=PATH, file:PATH, PATH,PATH, or a line for a shell. */
#define PATH_SEPARATORS " \t\n=:,;@\"'`()<>|&[]{}"

enum {
	PATH_PIECES_MAX = 16
};

int mcp_search_path(struct strings writable, const char **path)
{
	struct strings all = strings_split(getenv("PATH") ?: "/usr/local/bin:/usr/bin:/bin", ":"), safe = { 0 };
	struct host_path found;

	list_each (directory, all) {
		if (**directory != '/')
			continue;
		if (host_path_look(*directory, &found) < 0)
			return -1;
		if (!write_access_any(writable, &found))
			list_push(&safe, *directory);
	}
	*path = strings_join(safe, ":");
	return 0;
}

/*
 * Looks at a word as a path. A server starts in a home at the path of the user's, so relative paths start there.
 * Returns 0 for a plain word that names no file, 1 for a path, or -1.
 */
static int inspect_word(const char *word, struct host_path *path)
{
	const char *in_home = text_after(word, "~/") ?: text_after(word, "$HOME/");
	int found = host_path_look(*word == '/' ? word : path_join(host_home() ?: "/", in_home ?: word), path);

	if (found != 0)
		return found;
	return *word == '/' || in_home;
}

/*
 * Refuses the path at the start of `text` if the agent can write it, unless it is a directory, which is a normal
 * argument for a server that serves files. A file's name may hold a separator, so each possible end is tried.
 */
static int check_path_at(struct strings writable, const char *text)
{
	const char *missing = NULL, *file = NULL;
	bool is_directory = false;
	struct host_path path;

	for (size_t end = 0, pieces = 0; text[end] && pieces < PATH_PIECES_MAX; pieces++) {
		end += 1 + strcspn(text + end + 1, PATH_SEPARATORS);

		int is_path = inspect_word(arena_copy(text, end), &path);
		if (is_path < 0)
			return -1;
		if (!is_path || !write_access_any(writable, &path))
			continue;
		if (!host_path_exists(&path))
			missing = missing ?: path.written;
		else if (S_ISDIR(path.status.st_mode))
			is_directory = true;
		else
			file = path.written;
	}
	if (!file && (is_directory || !missing))
		return 0;
	return fail("the sandbox could rewrite %s; install the server outside the project, or if that is only data, "
		    "name it in a script there",
		    file ?: missing);
}

static int check_word(struct strings writable, const char *word)
{
	for (const char *at = word; *at; at += strspn(at, PATH_SEPARATORS)) {
		const bool is_short_option = at[0] == '-' && at[1] && at[2] == '/';

		if (check_path_at(writable, is_short_option ? at + 2 : at) < 0)
			return -1;
		at += strcspn(at, PATH_SEPARATORS);
	}
	return 0;
}

int mcp_check_command(struct strings writable, const char *search_path, const struct mcp_server *server)
{
	struct strings words = strings_from(server->command.items);

	if (strchr(words.items[0], '/') && words.items[0][0] != '/')
		return fail("its program must be on PATH, or have an absolute path");
	/* "npm link" or the like may have made the program on PATH a link into the project. */
	if (!strchr(words.items[0], '/'))
		words.items[0] = program_find_in(strings_split(search_path, ":"), words.items[0]) ?: words.items[0];
	list_each (flag, server->policy)
		if (streq(flag->key, "env"))
			list_push(&words, flag->value);
	list_each (word, words)
		if (check_word(writable, *word) < 0)
			return -1;
	return 0;
}
