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
#include "policy/host/git.h"
#include "policy/host/host.h"
#include "util/arena.h"
#include "util/look.h"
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
	bool signs;
	bool tainted; /* a file that a sandbox can write has been read, so no setting may choose a file to copy in */
};

static int read_settings(struct reading *reading, const char *path);

/* Reads one of git's files. `text` is empty if there is none, or if a sandbox may have redirected its name. */
static int read_file(struct jail *jail, const char *path, struct host_path *file, struct bytes *text)
{
	int found = file_tree_follow(jail, path, file);

	*text = bytes_from("");
	if (found <= 0)
		return found;
	if (file->status.st_size > GIT_CONFIG_SIZE_MAX || file_tree_would_expose(jail, file->real))
		return 0;
	return look_read(AT_FDCWD, file->real, GIT_CONFIG_SIZE_MAX, text);
}

static int take_setting(struct reading *reading, const struct git_setting *setting, const char *written_in)
{
	const char *key = git_setting_key(setting);
	const char *included;

	if (host_git_included(reading->jail->project, setting, written_in, &included) < 0)
		return -1;
	if (included)
		return read_settings(reading, included);
	if (streq(key, "commit.gpgsign"))
		reading->signs = git_setting_is_true(setting);
	if (streq(key, "core.excludesfile") && setting->value && !reading->tainted)
		reading->ignore_file = host_git_path(setting->value, written_in);
	array_each (pattern, passed)
		if (fnmatch(*pattern, key, 0) == 0)
			list_push(&reading->kept, *setting);
	return 0;
}

static int read_settings(struct reading *reading, const char *path)
{
	struct git_settings settings;
	struct host_path file;
	struct bytes text;

	if (reading->files++ >= FILES_MAX)
		return 0;

	int found = read_file(reading->jail, path, &file, &text);
	if (found <= 0)
		return found;

	/* A file with a syntax error is skipped, so that it does not keep the jail from starting. */
	if (git_config_parse(bytes_from(text.data), &settings) < 0)
		return 0;

	reading->tainted |= jail_can_write(reading->jail, file.real);
	list_each (setting, settings)
		if (take_setting(reading, setting, path) < 0)
			return -1;
	return 0;
}

static void provide(struct jail *jail, const char *in_home, const char *text)
{
	const char *path = path_join(jail->home, in_home);

	if (!text_empty(text) && !file_tree_shows(jail, path))
		file_tree_add_text(jail, path, text);
}

int jail_add_git_settings(struct jail *jail)
{
	const char *base = host_base_directory("XDG_CONFIG_HOME", ".config") ?: "/";
	const char *chosen = getenv("GIT_CONFIG_GLOBAL");
	struct reading reading = { .jail = jail, .ignore_file = path_join(base, "git/ignore") };
	struct strings files =
		strings_of(SYSTEM_FILE, path_join(base, "git/config"), path_join(jail->home, ".gitconfig"));
	struct host_path ignore_file;
	struct bytes ignored;

	if (chosen)
		files = strings_of(SYSTEM_FILE, git_path_from(jail->project, chosen));
	list_each (path, files)
		if (read_settings(&reading, *path) < 0)
			return -1;
	if (reading.signs && !jail->policy->sign.number && !jail->request.mcp_server)
		notice("commits made in the sandbox will be unsigned; --sign signs them on the host");

	int has_system_file = look_status(AT_FDCWD, SYSTEM_FILE, NULL, 0);
	if (has_system_file < 0 || read_file(jail, reading.ignore_file, &ignore_file, &ignored) < 0)
		return -1;
	if (has_system_file)
		file_tree_add_text(jail, SYSTEM_FILE, "");
	provide(jail, ".gitconfig", git_config_spell(reading.kept));

	/* Without the user's ignore file, "git add ." would stage files that the user never commits. */
	provide(jail, ".config/git/ignore", ignored.data);
	return 0;
}
