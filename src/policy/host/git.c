#include "policy/host/git.h"

#include <fnmatch.h>
#include <sha2.h>
#include <stdlib.h>

#include "git/dir.h"
#include "git/logins.h"
#include "policy/host/writable.h"
#include "util/arena.h"
#include "util/look.h"
#include "util/path.h"
#include "util/text.h"

enum {
	FILES_MAX = 64
};

struct reading {
	struct strings writable;
	const char *project; /* or NULL, if it has no repository of its own */
	int files;
};

const char *host_git_path(const char *path, const char *written_in)
{
	const char *in_home = text_after(path, "~/");

	return in_home ? path_join(host_home() ?: "/", in_home) : git_path_from(path_parent(written_in), path);
}

/* Matches the project's git directory, under its real path and, as git does, under the path in $PWD. */
static int matches_git_directory(const char *project, const char *pattern, int flags)
{
	const char *entered = getenv("PWD"), *real = NULL;

	if (fnmatch(pattern, git_dir_of(project) ?: path_join(project, ".git"), flags) == 0)
		return 1;
	if (entered && look_real(entered, &real) < 0)
		return -1;
	return streq(real, project) && fnmatch(pattern, path_join(entered, ".git"), flags) == 0;
}

/* Evaluates a condition such as [includeIf "gitdir:~/work/"], with which people keep a second identity. */
static int condition_holds(const char *project, const char *condition, const char *written_in)
{
	const char *exact = text_after(condition, "gitdir:"), *home = NULL;
	const char *pattern = exact ? exact : text_after(condition, "gitdir/i:");

	if (!pattern || !project)
		return 0;
	if (text_after(pattern, "~/") && look_real(host_home() ?: "/", &home) < 0)
		return -1;

	const char *whole = path_join("*", pattern);
	if (home)
		whole = path_clean(path_join(home, text_after(pattern, "~/")));
	else if (pattern[0] == '/' || text_after(pattern, "./"))
		whole = path_clean(host_git_path(pattern, written_in));
	if (text_ends_with(pattern, "/"))
		whole = path_join(whole, "*");
	return matches_git_directory(project, whole, exact ? 0 : FNM_CASEFOLD);
}

int host_git_included(const char *project, const struct git_setting *setting, const char *written_in, const char **path)
{
	*path = NULL;
	if (!git_setting_is_include(setting) || !setting->value)
		return 0;

	int holds = setting->subsection ? condition_holds(project, setting->subsection, written_in) : 1;
	if (holds > 0)
		*path = host_git_path(setting->value, written_in);
	return holds;
}

static int read_file(struct reading *reading, const char *path, struct git_settings *settings);

static int take_settings(struct reading *reading, struct git_settings found, const char *written_in,
			 struct git_settings *settings)
{
	list_each (setting, found) {
		const char *included;

		list_push(settings, *setting);
		if (host_git_included(reading->project, setting, written_in, &included) < 0)
			return -1;
		if (included && read_file(reading, included, settings) < 0)
			return -1;
	}
	return 0;
}

static int read_file(struct reading *reading, const char *path, struct git_settings *settings)
{
	struct git_settings parsed;
	struct host_path file;
	struct bytes text;

	if (++reading->files > FILES_MAX)
		return fail("git's configuration includes more than %d files", FILES_MAX);

	int found = host_path_look(path, &file);
	if (found <= 0)
		return found;
	if (write_access_any(reading->writable, &file)) {
		warning("git-push and sign ignore %s, since a sandbox can write it", path);
		return 0;
	}
	found = look_read(AT_FDCWD, file.real, GIT_CONFIG_SIZE_MAX, &text);
	if (found <= 0)
		return found;
	if (git_config_parse(text, &parsed) < 0)
		return fail_within("%s", path);
	return take_settings(reading, parsed, path, settings);
}

/* A ".git" that a sandbox pointed at another repository must not borrow the trust of that repository. */
static const char *own_git_dir(const char *project)
{
	const char *git_dir = project ? git_dir_of(project) : NULL;

	if (git_dir && (streq(git_dir, path_join(project, ".git")) || git_dir_points_back(git_dir, project)))
		return git_dir;
	return NULL;
}

int host_git_read(const char *project, struct strings writable, struct host_git *git)
{
	const char *git_dir = own_git_dir(project);
	struct reading reading = { writable, .project = git_dir ? project : NULL };
	const char *chosen = getenv("GIT_CONFIG_GLOBAL");
	struct strings files = strings_of("/etc/gitconfig");

	if (chosen)
		list_push(&files, git_path_from(project ?: "/", chosen));
	else if (host_home())
		list_append(&files,
			    strings_of(path_join(host_base_directory("XDG_CONFIG_HOME", ".config"), "git/config"),
				       path_join(host_home(), ".gitconfig")));

	*git = (struct host_git){ .repository = git_dir ? git_dir_common(git_dir) : NULL };
	list_each (path, files)
		if (read_file(&reading, *path, &git->users) < 0)
			return -1;
	if (git->repository && take_settings(&reading, git_dir_settings(git->repository),
					     path_join(git->repository, "config"), &git->local) < 0)
		return -1;
	list_append(&git->all, git->users);
	list_append(&git->all, git->local);
	return 0;
}

struct git_settings host_git_transport(struct git_settings settings)
{
	struct git_settings kept = { 0 };

	list_each (setting, settings)
		if (streq(setting->section, "credential") || streq(setting->section, "http") ||
		    git_setting_is(setting, "core.sshcommand") || git_setting_is(setting, "ssh.variant"))
			list_push(&kept, *setting);
	return kept;
}

/* Applies the longest matching setting of the given pattern, such as "url.*.insteadof". Returns NULL if none matches.
 */
static const char *rewritten(struct git_settings settings, const char *pattern, const char *url)
{
	const struct git_setting *best = NULL;

	list_each (setting, settings)
		if (git_setting_is(setting, pattern) && setting->value && text_after(url, setting->value) &&
		    (!best || strlen(setting->value) > strlen(best->value)))
			best = setting;
	return best ? arena_printf("%s%s", best->subsection, text_after(url, best->value)) : NULL;
}

/* A path would make git run the hooks of a repository on the host, and "HELPER::" or another scheme names a program. */
static bool is_network_url(const char *url)
{
	if (text_after(url, "https://") || text_after(url, "http://") || text_after(url, "ssh://"))
		return true;

	const char *end_of_host = url + strcspn(url, ":/");
	return *url != '-' && end_of_host != url && *end_of_host == ':' && !text_after(end_of_host, "://") &&
	       !text_after(end_of_host, "::");
}

static int only_value(const struct host_git *git, const char *remote, const char *name, const char **value)
{
	*value = NULL;
	list_each (setting, git->all) {
		if (!streq(setting->section, "remote") || !streq(setting->subsection, remote) ||
		    !streq(setting->name, name))
			continue;
		if (*value)
			return fail("remote.%s.%s has several values; add a remote with only one", remote, name);
		*value = setting->value;
	}
	return 0;
}

static const char *fingerprint(const struct host_git *git, const struct host_git_remote *remote)
{
	const char *text =
		arena_printf("%zu %s %zu %s %s", strlen(remote->fetch_url), remote->fetch_url, strlen(remote->push_url),
			     remote->push_url, git_config_spell(host_git_transport(git->local)));

	return SHA256Data((const uint8_t *)text, strlen(text), arena_alloc(SHA256_DIGEST_STRING_LENGTH));
}

int host_git_find_remote(const struct host_git *git, const char *name, struct host_git_remote *remote)
{
	const char *url, *push_url;

	if (!git->repository)
		return fail("the project is not the top of a git repository");
	if (only_value(git, name, "url", &url) < 0 || only_value(git, name, "pushurl", &push_url) < 0)
		return -1;
	if (!url)
		return fail("the repository has no remote called %s; \"git remote -v\" lists its remotes", name);

	*remote = (struct host_git_remote){ .fetch_url = rewritten(git->all, "url.*.insteadof", url) ?: url };
	if (push_url)
		remote->push_url = rewritten(git->all, "url.*.insteadof", push_url) ?: push_url;
	else
		remote->push_url = rewritten(git->all, "url.*.pushinsteadof", url) ?: remote->fetch_url;

	const struct strings used = strings_of(remote->fetch_url, remote->push_url);
	list_each (each, used)
		if (!is_network_url(*each))
			return fail("%s is not an SSH or HTTPS URL; to push to a directory, give it with --rw",
				    git_text_without_logins(*each));

	remote->shown = git_text_without_logins(remote->push_url);
	if (!streq(remote->fetch_url, remote->push_url))
		remote->shown = arena_printf("%s (fetching from %s)", remote->shown,
					     git_text_without_logins(remote->fetch_url));

	const struct strings spellings = strings_of(url, push_url ?: url, remote->fetch_url, remote->push_url);
	list_each (each, spellings)
		list_push(&remote->spellings, git_text_without_logins(*each));
	strings_sort_unique(&remote->spellings);
	remote->fingerprint = fingerprint(git, remote);
	return 0;
}
