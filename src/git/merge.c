#include "git/merge.h"

#include <stdlib.h>

#include "git/dir.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

/* What a setting is judged against. */
struct repository {
	const char *git_dir;
	bool is_new;
	struct strings remotes; /* sorted */
};

/* Git takes any other name for a path, and runs the hooks that it finds there. */
static bool names_remote(const struct repository *repository, const char *value)
{
	return streq(value, ".") || strings_sorted_contain(repository->remotes, value);
}

/* "HELPER::" names a program, and a dash may pass for an option of ssh's. */
static bool is_plain_url(__attribute__((unused)) const struct repository *repository, const char *value)
{
	return *value != '-' && !strstr(value, "::") && !strstr(value, "//-");
}

static bool is_own_working_tree(const struct repository *repository, const char *value)
{
	const char *tree = path_real(git_path_from(repository->git_dir, value));

	return tree && streq(git_dir_pointed_at(path_join(tree, ".git")), repository->git_dir);
}

static const struct harmless {
	const char *section, *name;
	bool (*accepts)(const struct repository *repository, const char *value); /* NULL takes any value */
	bool only_if_new;
} harmless[] = {
	{ "branch", "remote", names_remote, false },
	{ "branch", "pushremote", names_remote, false },
	{ "branch", "merge", NULL, false },
	{ "branch", "rebase", NULL, false },
	{ "branch", "description", NULL, false },
	{ "branch", "gh-merge-base", NULL, false },
	{ "branch", "vscode-merge-base", NULL, false },
	{ "lfs", "repositoryformatversion", NULL, false },
	{ "submodule", "active", NULL, false },
	{ "submodule", "url", is_plain_url, false },

	/* What init and clone write. */
	{ "core", "bare", NULL, true },
	{ "core", "filemode", NULL, true },
	{ "core", "ignorecase", NULL, true },
	{ "core", "logallrefupdates", NULL, true },
	{ "core", "repositoryformatversion", NULL, true },
	{ "core", "symlinks", NULL, true },
	{ "core", "worktree", is_own_working_tree, true },
	{ "extensions", "objectformat", NULL, true },
	{ "extensions", "refstorage", NULL, true },
	{ "remote", "fetch", NULL, true },
	{ "remote", "mirror", NULL, true },
	{ "remote", "tagopt", NULL, true },
	{ "remote", "url", is_plain_url, true },
	{ "user", "email", NULL, true },
	{ "user", "name", NULL, true },
};

static bool is_harmless(const struct repository *repository, const struct git_setting *setting)
{
	array_each (row, harmless)
		if (streq(row->section, setting->section) && streq(row->name, setting->name))
			return (repository->is_new || !row->only_if_new) &&
			       (!row->accepts || (setting->value && row->accepts(repository, setting->value)));
	return false;
}

/* A configuration in the order written, and sorted for looking up. */
struct version {
	struct git_settings settings;
	struct git_setting *sorted;
};

static int read_version(struct bytes text, struct version *version)
{
	if (git_config_parse(text, &version->settings) < 0)
		return -1;

	const size_t count = version->settings.count;
	version->sorted = arena_copy(version->settings.items, count * sizeof(*version->sorted));
	qsort(version->sorted, count, sizeof(*version->sorted), git_setting_compare);
	return 0;
}

static bool has(const struct version *version, const struct git_setting *setting)
{
	return bsearch(setting, version->sorted, version->settings.count, sizeof(*setting), git_setting_compare);
}

static struct strings remotes_of(struct git_settings settings)
{
	struct strings remotes = { 0 };

	list_each (setting, settings)
		if (streq(setting->section, "remote") && streq(setting->name, "url") && setting->subsection &&
		    setting->value && is_plain_url(NULL, setting->value))
			list_push(&remotes, setting->subsection);
	strings_sort_unique(&remotes);
	return remotes;
}

/* Its comments and layout stay as they are. */
static const char *without(const char *text, struct git_settings removed)
{
	struct strings pieces = { 0 };
	size_t at = 0;

	list_each (setting, removed) {
		size_t start = setting->start;

		while (start > at && (text[start - 1] == ' ' || text[start - 1] == '\t'))
			start--;
		list_push(&pieces, arena_copy(text + at, start - at));
		at = setting->end;
	}
	list_push(&pieces, text + at);
	return strings_join(pieces, "");
}

int git_merge(struct git_merge *merge)
{
	struct git_settings added = { 0 }, removed = { 0 };
	struct version before, after, onto;

	if (read_version(bytes_from(merge->before ? merge->before : ""), &before) < 0 ||
	    read_version(merge->after, &after) < 0 || read_version(bytes_from(merge->onto), &onto) < 0)
		return -1;

	const struct repository repository = { merge->git_dir, !merge->before,
					       remotes_of(merge->before ? before.settings : after.settings) };
	list_each (setting, after.settings) {
		if (has(&before, setting))
			continue;
		if (!is_harmless(&repository, setting))
			list_push(&merge->refused, git_setting_key(setting));
		else if (!has(&onto, setting))
			list_push(&added, *setting);
	}
	list_each (setting, onto.settings) {
		if (!has(&before, setting) || has(&after, setting))
			continue;
		if (is_harmless(&repository, setting))
			list_push(&removed, *setting);
		else
			list_push(&merge->refused, git_setting_key(setting));
	}

	strings_sort_unique(&merge->refused);
	merge->text = git_config_append(without(merge->onto, removed), git_config_spell(added));
	return 0;
}
