/*
 * Shows the programs outside the system's directories: nvm, pyenv, cargo, conda, pipx and the like. Tools keep their
 * logins beside their code, so of an installation only the parts with well-known names are shown.
 */
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>

#include "jail/file_tree.h"
#include "jail/steps.h"
#include "jail/targets.h"
#include "jail/tools.h"
#include "policy/host/writable.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/look.h"
#include "util/path.h"
#include "util/program.h"
#include "util/text.h"

/* clang-format off */
/* A directory of one of these names holds programs only, and its parent is an installation. */
#define PROGRAM_DIRECTORIES "bin", "sbin", "shims", "condabin"

#define INSTALLATION_PARTS PROGRAM_DIRECTORIES,                                                       \
	"lib", "lib64", "libexec", "include", "share", "node_modules", "package.json", "pyvenv.cfg", \
	"jmods", "release",                                                       /* Java */         \
	"versions", "version", "installs", "plugins", "completions", "[a-z]*env.d" /* pyenv, asdf */

/* ~/.local is an installation too, but its share/ is where programs keep their data. */
#define LOCAL_PARTS "bin", "lib", "lib64", "libexec", "include"
/* clang-format on */

enum {
	/* A directory on PATH with any other name has its programs shown one by one, up to this many. */
	LOOSE_PROGRAMS_MAX = 64,
	INTERPRETER_LINE_MAX = 256,
};

struct search {
	struct jail *jail;
	struct strings visited; /* installations and directories of programs */
	const char *failure;    /* the message of the first look that failed */
};

static const char *add_program(struct search *search, const char *path);

/* Judges the result of a look. After a failure the search goes on, and jail_add_toolchains then fails. */
static bool is_found(struct search *search, int result)
{
	if (result < 0 && !search->failure)
		search->failure = arena_strdup(fail_message());
	return result > 0;
}

static bool is_first_visit(struct search *search, const char *path)
{
	if (strings_contain(search->visited, path))
		return false;
	list_push(&search->visited, path);
	return true;
}

static bool matches_any(struct strings patterns, const char *name)
{
	list_each (pattern, patterns)
		if (fnmatch(*pattern, name, 0) == 0)
			return true;
	return false;
}

static bool is_program_directory(const char *path)
{
	return matches_any(strings_of(PROGRAM_DIRECTORIES), path_name(path));
}

static bool is_program(const struct stat *status)
{
	return S_ISREG(status->st_mode) && (status->st_mode & S_IXUSR);
}

/* Whether a directory holds too many unrelated files to be an installation: the home or a parent, /X, or /var/tmp. */
static bool is_shared_directory(const struct jail *jail, const char *path)
{
	return path_below(jail->home, path) || streq(path_parent(path), "/") || streq(path, "/var/tmp");
}

static void show(struct jail *jail, const char *path)
{
	struct stat status;

	if (lstat(path, &status) == 0 && (S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)) &&
	    !file_tree_shows(jail, path) && !file_tree_would_expose(jail, path))
		file_tree_add_read_only(jail, path);
}

static void show_through_links(struct search *search, const char *path)
{
	struct jail *jail = search->jail;
	struct host_path found;

	if (is_found(search, file_tree_follow(jail, path, &found))) {
		show(jail, found.real);
		file_tree_add_links(jail, &found);
	}
}

/* A quick check of a relative link. Homebrew and conda have a thousand, which are too many to resolve in full. */
static bool leads_to_shown_path(const struct jail *jail, const char *link)
{
	char target[PATH_MAX] = "";

	return readlink(link, target, sizeof(target) - 1) > 0 && target[0] != '/' &&
	       file_tree_shows(jail, path_clean(path_join(path_parent(link), target)));
}

/* A link among programs leads to another installation: pipx, a virtual environment's interpreter. */
static void follow_links_in(struct search *search, const char *directory)
{
	cleanup_dir DIR *dir = dir_open(AT_FDCWD, directory);

	if (!is_found(search, dir ? 1 : look_failed(directory)))
		return;
	for (const struct dirent *entry; (entry = dir_next(dir));) {
		if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
			continue;

		const char *link = path_join(directory, entry->d_name);
		if (!leads_to_shown_path(search->jail, link))
			add_program(search, link);
	}
	if (errno)
		(void)is_found(search, look_failed(directory));
}

static bool contains_all(struct strings names, struct strings wanted)
{
	list_each (name, wanted)
		if (!strings_contain(names, *name))
			return false;
	return true;
}

/* Some installations have parts whose names would elsewhere mean the user's own code or settings. */
static struct strings parts_of(const struct jail *jail, const char *installation, struct strings names)
{
	struct strings parts = strings_of(INSTALLATION_PARTS);

	if (streq(installation, path_join(jail->home, ".local")))
		return strings_of(LOCAL_PARTS);
	list_each (layout, tools_layout) {
		if (!contains_all(names, layout->subjects))
			continue;
		if (!strings_contain(layout->details, "+"))
			return layout->details;
		list_append(&parts, layout->details);
	}
	return parts;
}

/* A part that is a link is not followed, since a sandbox may once have had this directory for its project. */
static void add_part(struct search *search, const char *path)
{
	struct jail *jail = search->jail;
	struct host_path found;

	if (is_found(search, file_tree_follow(jail, path, &found)) && found.links.count)
		file_tree_add_link(jail, path, found.links.items[0].value);
	else
		show(jail, path);
}

static void add_installation(struct search *search, const char *path)
{
	struct jail *jail = search->jail;
	struct strings names;

	if (is_shared_directory(jail, path) || !is_first_visit(search, path) ||
	    !is_found(search, look_list(AT_FDCWD, path, &names)))
		return;

	struct strings parts = parts_of(jail, path, names);
	list_each (name, names)
		if (matches_any(parts, *name))
			add_part(search, path_join(path, *name));
	list_each (part, parts)
		if (strchr(*part, '/'))
			(void)is_found(search, target_show_certificates(jail, path_join(path, *part)));
}

static void add_program_directory(struct search *search, const char *path)
{
	if (!is_first_visit(search, path))
		return;
	show(search->jail, path);
	add_installation(search, path_parent(path));
	follow_links_in(search, path);
}

/* A directory with a version in its name is taken for an unpacked release, unless it looks like a project. */
static bool is_unpacked_release(const char *directory)
{
	return fnmatch("*[0-9].[0-9]*", path_name(directory), 0) == 0 &&
	       look_status(AT_FDCWD, path_join(directory, ".git"), NULL, AT_SYMLINK_NOFOLLOW) == 0 &&
	       look_status(AT_FDCWD, path_join(directory, ".env"), NULL, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Shows the installation that the real path `program` belongs to. */
static void add_tree_of(struct search *search, const char *program)
{
	const char *directory = path_parent(program), *modules = strstr(program, "/node_modules/");

	if (modules)
		show(search->jail, arena_copy(program, (size_t)(modules - program) + strlen("/node_modules")));
	else if (is_program_directory(directory))
		add_program_directory(search, directory);
	else if (is_unpacked_release(directory))
		show(search->jail, directory);
	else
		add_installation(search, directory);
	show(search->jail, program);
}

/* Shows a program with its installation. Returns its real path, or NULL if `path` leads to no program. */
static const char *add_program(struct search *search, const char *path)
{
	struct jail *jail = search->jail;
	struct host_path found;

	if (!is_found(search, file_tree_follow(jail, path, &found)) || !is_program(&found.status))
		return NULL;
	if (!file_tree_shows(jail, found.real))
		add_tree_of(search, found.real);
	if (file_tree_shows(jail, found.real))
		file_tree_add_links(jail, &found);
	return found.real;
}

static void add_loose_programs(struct search *search, const char *directory)
{
	struct strings names;

	if (is_shared_directory(search->jail, directory) || !is_found(search, look_list(AT_FDCWD, directory, &names)) ||
	    names.count > LOOSE_PROGRAMS_MAX)
		return;
	list_each (name, names)
		add_program(search, path_join(directory, *name));
}

/* With rustup, cargo and rustc are only launchers for the toolchains in its home. */
static void add_rustup(struct search *search, const char *directory)
{
	struct jail *jail = search->jail;
	const char *set = getenv("RUSTUP_HOME"), *home = set ? set : path_join(jail->home, ".rustup");

	if (access(path_join(directory, "rustup"), X_OK) < 0)
		return;
	show_through_links(search, path_join(home, "toolchains"));
	show_through_links(search, path_join(home, "settings.toml"));
}

static void add_companions(struct search *search, const char *directory)
{
	const struct jail *jail = search->jail;

	list_each (line, tools_companions)
		if (path_below(directory, path_join(jail->home, line->subjects.items[0] + strlen("~/"))))
			list_each (path, line->details)
				show_through_links(search, path_join(jail->home, *path + strlen("~/")));
}

static void add_search_directory(struct search *search, const char *path)
{
	struct jail *jail = search->jail;
	struct host_path found;

	if (!is_found(search, file_tree_follow(jail, path, &found)) || !S_ISDIR(found.status.st_mode))
		return;

	/* With a copy-on-write home ~/bin is shown already, but the targets of its links are not. */
	bool known = file_tree_shows(jail, found.real) && !path_below(found.real, jail->home);

	/* An administrator links programs here from anywhere. The packages' own directories are too large to search. */
	if (known && streq(found.real, "/usr/local/bin") && is_first_visit(search, found.real))
		follow_links_in(search, found.real);
	if (!known && !jail_can_write(jail, found.real)) {
		if (is_program_directory(found.real))
			add_program_directory(search, found.real);
		else
			add_loose_programs(search, found.real);
		add_rustup(search, found.real);
		add_companions(search, found.real);
	}
	file_tree_add_links(jail, &found);
}

/* Shows the interpreter on the "#!" line of the real path `script`. */
static void add_interpreter(struct search *search, const char *script)
{
	char line[INTERPRETER_LINE_MAX] = "";

	cleanup_fd int fd = open(script, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (read(fd, line, sizeof(line) - 1) < 0 || !text_after(line, "#!"))
		return;

	struct strings words = strings_split(line + strlen("#!"), " \t\r\n");
	if (words.count)
		add_program(search, words.items[0]);
}

/* With --project the command does not start in the caller's directory, so a relative path starts where it does. */
static const char *absolute(const struct jail *jail, const char *path)
{
	return path[0] == '/' ? path : path_join(jail_working_directory(jail), path);
}

/* The directories of the PATH that the command gets. */
static struct strings search_directories(const struct jail *jail)
{
	const char *path = strings_value(settings_texts(jail->policy->env), "PATH") ?: getenv("PATH");
	struct strings directories = strings_split(path ?: "", ":");

	list_each (directory, directories)
		*directory = absolute(jail, *directory);
	return directories;
}

const char *jail_find_command(const struct jail *jail, const char *name)
{
	return strchr(name, '/') ? absolute(jail, name) : program_find_in(search_directories(jail), name);
}

bool jail_command_is_installed(const struct jail *jail, const char *name)
{
	const char *command = jail_find_command(jail, name);
	struct host_path found;

	return command && host_path_look(command, &found) > 0 && !write_access_any(jail->writable, &found);
}

static void add_named_installation(struct search *search, const char *path)
{
	struct jail *jail = search->jail;
	struct host_path found;

	if (!is_found(search, file_tree_follow(jail, path, &found)))
		return;
	if (!file_tree_shows(jail, found.real))
		add_installation(search, found.real);
	file_tree_add_links(jail, &found);
}

/* Shows what variables such as EDITOR and JAVA_HOME name, which need not be on PATH. */
static void follow_variables(struct search *search)
{
	list_each (line, tools_programs) {
		list_each (name, line->subjects) {
			struct strings words = strings_split(getenv(*name) ?: "", " ");

			if (words.count)
				add_program(search, words.items[0]);
		}
	}
	list_each (line, tools_installations)
		list_each (name, line->subjects)
			add_named_installation(search, getenv(*name) ?: "");
}

int jail_add_toolchains(struct jail *jail)
{
	struct strings directories = search_directories(jail);
	struct search search = { .jail = jail };

	list_each (directory, directories)
		add_search_directory(&search, *directory);
	follow_variables(&search);

	const char *command = jail_find_command(jail, jail->config.process->args.items[0]);
	const char *program = command ? add_program(&search, command) : NULL;
	if (program && !jail_can_write(jail, program))
		add_interpreter(&search, program);
	return search.failure ? fail("%s", search.failure) : 0;
}
