/*
 * Git's own files name credential helpers, and hold tokens in URLs and headers. The jail gets a
 * ~/.gitconfig with only the settings that decide what a commit looks like.
 */
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#include "git/config.h"
#include "git/dir.h"
#include "jail/file_tree.h"
#include "jail/steps.h"
#include "jail/trail.h"
#include "policy/host/host.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

#define SYSTEM_FILE "/etc/gitconfig"

enum {
	FILES_MAX = 32,
};

/* clang-format off */
static const char *const passed[] = {
	"user.name", "user.email", "author.*", "committer.*", "init.defaultbranch",
	"core.autocrlf", "core.eol", "core.safecrlf", "core.whitespace", "filter.lfs.*", "safe.directory",
	"pull.ff", "pull.rebase", "push.default", "push.autosetupremote", "merge.conflictstyle", "merge.ff",
	"rebase.autosquash", "rebase.autostash", "rerere.enabled", "diff.algorithm",
};
/* clang-format on */

struct reading {
	struct jail *jail;
	struct git_settings kept;
	const char *ignore_file;
	int files;
	bool tainted; /* by a file that a sandbox can write, which must not choose a file to copy in */
};

static void read_settings(struct reading *reading, const char *path);

/* Empty if there is no such file, or a sandbox may have sent its name elsewhere. *real is where it lies. */
static const char *read_file(struct jail *jail, const char *path, const char **real)
{
	struct trail trail;
	struct bytes text;

	if (!trail_follow(jail, path, &trail) || file_tree_would_expose(jail, trail.end) ||
	    file_read(AT_FDCWD, trail.end, GIT_CONFIG_SIZE_MAX, &text) < 0)
		return "";
	*real = trail.end;
	return text.data;
}

static const char *absolute(const struct jail *jail, const char *path, const char *written_in)
{
	if (text_after(path, "~/"))
		return path_join(jail->home, path + strlen("~/"));
	return git_path_from(path_parent(written_in), path);
}

/* As git does, this also tries the name under which the user came here. A worktree's lies with its repository. */
static bool matches_git_directory(const struct jail *jail, const char *pattern, int flags)
{
	const char *entered = getenv("PWD");

	if (fnmatch(pattern, git_dir_of(jail->project) ?: path_join(jail->project, ".git"), flags) == 0)
		return true;
	return entered && streq(path_real(entered), jail->project) &&
	       fnmatch(pattern, path_join(entered, ".git"), flags) == 0;
}

/* [includeIf "gitdir:~/work/"] is how people keep a second identity. */
static bool includes_here(const struct jail *jail, const char *condition, const char *written_in)
{
	const char *exact = text_after(condition, "gitdir:");
	const char *pattern = exact ? exact : text_after(condition, "gitdir/i:");

	if (!pattern)
		return false;

	bool anchored = pattern[0] == '/' || text_after(pattern, "~/") || text_after(pattern, "./");
	const char *whole = anchored ? path_clean(absolute(jail, pattern, written_in)) : path_join("*", pattern);
	if (text_ends_with(pattern, "/"))
		whole = path_join(whole, "*");
	return matches_git_directory(jail, whole, exact ? 0 : FNM_CASEFOLD);
}

static void take_setting(struct reading *reading, const struct git_setting *setting, const char *written_in)
{
	const char *key = git_setting_key(setting);
	const struct jail *jail = reading->jail;
	bool includes = streq(key, "include.path") ||
			(git_setting_is_include(setting) && includes_here(jail, setting->subsection, written_in));

	if (includes && setting->value)
		read_settings(reading, absolute(jail, setting->value, written_in));
	if (streq(key, "core.excludesfile") && setting->value && !reading->tainted)
		reading->ignore_file = absolute(jail, setting->value, written_in);
	array_each (pattern, passed)
		if (fnmatch(*pattern, key, 0) == 0)
			list_push(&reading->kept, *setting);
}

static void read_settings(struct reading *reading, const char *path)
{
	const char *real = path;
	struct git_settings settings;

	if (reading->files++ >= FILES_MAX ||
	    git_config_parse(bytes_from(read_file(reading->jail, path, &real)), &settings) < 0)
		return;

	reading->tainted |= jail_can_write(reading->jail, real);
	list_each (setting, settings)
		take_setting(reading, setting, path);
}

static void provide(struct jail *jail, const char *in_home, const char *text)
{
	const char *path = path_join(jail->home, in_home);

	if (!text_empty(text) && !file_tree_shows(jail, path))
		file_tree_add_text(jail, path, text);
}

void jail_add_git_settings(struct jail *jail)
{
	const char *base = host_base_directory("XDG_CONFIG_HOME", ".config") ?: "/";
	const char *chosen = getenv("GIT_CONFIG_GLOBAL");
	struct reading reading = { .jail = jail, .ignore_file = path_join(base, "git/ignore") };

	read_settings(&reading, SYSTEM_FILE);
	if (!chosen)
		read_settings(&reading, path_join(base, "git/config"));
	read_settings(&reading, chosen ? git_path_from(jail->project, chosen) : path_join(jail->home, ".gitconfig"));

	if (file_exists(SYSTEM_FILE))
		file_tree_add_text(jail, SYSTEM_FILE, "");
	provide(jail, ".gitconfig", git_config_spell(reading.kept));

	/* Without it, "git add ." would stage what the user has never wanted. */
	provide(jail, ".config/git/ignore", read_file(jail, reading.ignore_file, &reading.ignore_file));
}
