#include "policy/rules/mcp_command.h"

#include <stdlib.h>
#include <unistd.h>

#include "linux/mount/options.h"
#include "util/arena.h"
#include "util/file.h"
#include "util/path.h"
#include "util/program.h"
#include "util/text.h"

/* What may stand beside a path within a word: --config=PATH, file:PATH, PATH,PATH, or a line for a shell. */
#define PATH_SEPARATORS " \t\n=:,;@\"'`()<>|&[]{}"

enum {
	PATH_PIECES_MAX = 16
};

/* `path` is absolute. */
static bool agent_can_write(const struct plan *plan, const char *path)
{
	struct host_path found;

	(void)host_path_inspect(path, &found);
	list_each (mount, plan->config->mounts) {
		const char *source = mount_is_bind(mount) && !mount_is_read_only(mount) ? mount->source : NULL;
		const char *real = source ? path_real(source) ?: source : NULL;

		if (source && (path_below(found.written, source) || path_below(found.real, real) ||
			       host_path_escapes(&found, real)))
			return true;
	}
	return false;
}

const char *mcp_search_path(const struct plan *plan)
{
	struct strings all = strings_split(getenv("PATH") ?: "/usr/local/bin:/usr/bin:/bin", ":"), safe = { 0 };

	list_each (directory, all)
		if (**directory == '/' && !agent_can_write(plan, *directory))
			list_push(&safe, *directory);
	return strings_join(safe, ":");
}

/* What the server's jail will find, which "npm link" or the like may have made a link into the project. */
static const char *find_program(const struct plan *plan, const char *name)
{
	if (strchr(name, '/'))
		return name;
	return program_find_in(strings_split(mcp_search_path(plan), ":"), name) ?: name;
}

/* A server starts in a home that has the place of the user's. A relative word is a path only if it is there. */
static const char *as_path(const char *word)
{
	const char *in_home = text_after(word, "~/") ?: text_after(word, "$HOME/");
	const char *path = *word == '/' ? word : path_join(host_home() ?: "/", in_home ?: word);

	return *word == '/' || in_home || file_exists(path) ? path : NULL;
}

/*
 * A directory of the agent's is a fit argument for a server that serves files. Anything else is taken for code.
 * The path that `text` starts with may end at any separator, since a name may hold one.
 */
static int check_path_at(const struct plan *plan, const char *text)
{
	const char *missing = NULL, *file = NULL;
	bool is_directory = false;
	struct stat status;

	for (size_t end = 0, pieces = 0; text[end] && pieces < PATH_PIECES_MAX; pieces++) {
		end += 1 + strcspn(text + end + 1, PATH_SEPARATORS);

		const char *path = as_path(arena_copy(text, end));
		if (!path || !agent_can_write(plan, path))
			continue;
		if (file_status(AT_FDCWD, path, &status, 0) < 0)
			missing = missing ?: path;
		else if (S_ISDIR(status.st_mode))
			is_directory = true;
		else
			file = path;
	}
	if (!file && (is_directory || !missing))
		return 0;
	return fail("the sandbox could rewrite %s; install the server outside the project, or if that is only data, "
		    "name it in a script there",
		    path_clean(file ?: missing));
}

static int check_word(const struct plan *plan, const char *word)
{
	for (const char *at = word; *at; at += strspn(at, PATH_SEPARATORS)) {
		const bool is_short_option = at[0] == '-' && at[1] && at[2] == '/';

		if (check_path_at(plan, is_short_option ? at + 2 : at) < 0)
			return -1;
		at += strcspn(at, PATH_SEPARATORS);
	}
	return 0;
}

int mcp_check_command(const struct plan *plan, const struct mcp_server *server)
{
	struct strings words = strings_from(server->command.items);

	if (strchr(words.items[0], '/') && words.items[0][0] != '/')
		return fail("its program must be on PATH, or have an absolute path");
	words.items[0] = find_program(plan, words.items[0]);
	list_each (flag, server->policy)
		if (streq(flag->key, "env"))
			list_push(&words, flag->value);
	list_each (word, words)
		if (check_word(plan, *word) < 0)
			return -1;
	return 0;
}
