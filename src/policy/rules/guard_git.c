/* All that the host's git would execute or obey in the repositories that a sandbox can write. */
#include <stdlib.h>

#include "git/dir.h"
#include "guard/plain.h"
#include "policy/rules/guard_plan.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

static const char *named_path(const char *directory, const char *value)
{
	const char *home = getenv("HOME"), *rest = text_after(value, "~/");

	return rest && home && *home == '/' ? path_join(home, rest) : git_path_from(directory, value);
}

static bool names_program(const struct git_setting *setting)
{
	return streq(setting->section, "core") && (streq(setting->name, "hookspath") ||
						   (streq(setting->name, "fsmonitor") && strchr(setting->value, '/')));
}

static bool read_config(const char *file, struct git_settings *settings)
{
	struct bytes text;

	return file && plain_read(file, GIT_CONFIG_SIZE_MAX, &text) == 0 && git_config_parse(text, settings) == 0;
}

/* Protects the files that a configuration names. Git runs hooks from `directory`. */
static void follow_config(struct guard_plan *plan, const char *file, const char *directory)
{
	const char *real = plain_type(file) == S_IFREG && !strstr(file, "/..") ? file : path_real(file);
	const char *visit = arena_printf("%s\n%s", real ? real : "", directory);
	struct git_settings settings;

	if (guard_plan_is_full(plan) || strings_contain(plan->configs_read, visit) || !read_config(real, &settings))
		return;

	list_push(&plan->configs_read, visit);
	list_each (setting, settings) {
		if (text_empty(setting->value))
			continue;
		if (names_program(setting))
			guard_protect(plan, named_path(directory, setting->value));
		if (git_setting_is_include(setting)) {
			const char *included = named_path(path_parent(file), setting->value);

			guard_protect(plan, included);
			follow_config(plan, included, directory);
		}
	}
}

static void follow_configs(struct guard_plan *plan, const char *git_dir, const char *directory)
{
	const char *own = path_join(git_dir, "config.worktree");

	follow_config(plan, path_join(git_dir_common(git_dir), "config"), directory);
	if (plain_type(own))
		follow_config(plan, own, directory);
}

/* The sandbox gets a copy to write, unless we could not tell its changes afterwards. */
static void guard_config(struct guard_plan *plan, const char *path)
{
	struct git_settings settings;

	if (!plain_type(path) || survey_is_unprotected(&plan->survey, path))
		return;
	if (!read_config(path, &settings)) {
		guard_protect(plan, path);
		return;
	}
	list_push(&plan->guards->git_configs, (struct json_pair){ path, "" });
	guard_pin_parents(plan, path);
}

static void guard_git_dir(struct guard_plan *plan, const char *git_dir)
{
	const char *pointer = git_dir_is_worktree(git_dir) ? git_dir_back_pointer(git_dir) : NULL;

	/* A worktree that is gone may be pruned. One that the sandbox just cannot see must not be. */
	if (pointer && !plain_type(pointer))
		return;
	if (pointer && !guarded_tree_of(plan->guards, pointer)) {
		guard_protect(plan, git_dir);
		return;
	}

	guard_config(plan, path_join(git_dir, "config"));
	for (const char *const *name = git_dir_trusted; *name; name++)
		if (plain_type(path_join(git_dir, *name)))
			guard_protect(plan, path_join(git_dir, *name));
	if (!pointer)
		follow_configs(plan, git_dir, streq(path_name(git_dir), ".git") ? path_parent(git_dir) : git_dir);
}

static void guard_pointer(struct guard_plan *plan, const char *pointer)
{
	const char *working_tree = path_parent(pointer), *written = git_dir_read_line(pointer, "gitdir: ");
	const char *git_dir = guard_way_to(plan, written ? git_path_from(working_tree, written) : pointer);

	if (plain_type(pointer) != S_IFLNK || (git_dir && plain_type(git_dir) != S_IFDIR))
		guard_protect(plan, pointer);
	if (git_dir)
		follow_configs(plan, git_dir, working_tree);
}

void guard_add_to_copy(struct json_map *files, const char *path, const char *text)
{
	list_each (file, *files)
		if (streq(file->key, path))
			file->value = arena_printf("%s%s", file->value, text);
}

/* A project may be a directory of a larger repository, whose configuration names files in it. */
static void follow_enclosing(struct guard_plan *plan, const char *project)
{
	const char *enclosing = guard_working_tree(project);
	const char *git_dir = enclosing && !streq(enclosing, project) ? git_dir_of(enclosing) : NULL;

	if (git_dir)
		follow_configs(plan, git_dir, enclosing);
}

void guard_repositories(struct guard_plan *plan)
{
	list_each (git_dir, plan->survey.git_dirs)
		if (!guard_plan_is_full(plan))
			guard_git_dir(plan, *git_dir);
	list_each (pointer, plan->survey.git_pointers)
		if (!guard_plan_is_full(plan))
			guard_pointer(plan, *pointer);
	list_each (link, plan->survey.links)
		if (git_dir_holds_submodules(*link) && !guard_plan_is_full(plan))
			(void)guard_way_to(plan, *link);
	list_each (project, plan->guards->projects)
		follow_enclosing(plan, *project);
}
