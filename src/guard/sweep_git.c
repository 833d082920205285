/* The sweep of repositories, which keeps each in working order. */
#include <fcntl.h>

#include "git/dir.h"
#include "git/logins.h"
#include "git/merge.h"
#include "guard/plain.h"
#include "guard/sweep_steps.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/text.h"

enum {
	KEYS_TOLD_MAX = 5
};

static bool is_own_working_tree(const void *git_dir, const char *value)
{
	const char *tree = path_real(git_path_from(git_dir, value));

	return tree && streq(git_dir_pointed_at(path_join(tree, ".git")), git_dir);
}

/* Returns why the text in `file` cannot stand as it is, or NULL. merge->new_real is always fit for the host. */
static const char *judge(struct git_merge *merge, const char *file)
{
	struct bytes after;

	merge->new_real = merge->held = merge->real;
	merge->is_working_tree = is_own_working_tree;
	if (plain_read(file, GIT_CONFIG_SIZE_MAX, &after) < 0 || strlen(after.data) != after.size)
		return "it cannot be read as a git configuration";
	merge->after = after.data;
	if (git_merge(merge) < 0)
		return "it cannot be read as a git configuration";
	if (!merge->refused.count)
		return NULL;
	return arena_printf("the host's git does not get its changes to %s",
			    strings_summary(merge->refused, KEYS_TOLD_MAX));
}

static int create_config(const char *path, const char *text)
{
	struct plain_writable directory;

	if (plain_make_writable(&directory, path_parent(path)) < 0)
		return -1;

	cleanup_fd int fd = openat(directory.fd, path_name(path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
				   directory.status.st_mode & (S_IRGRP | S_IROTH) ? 0644 : 0600);
	bool written = fd >= 0 && fd_write_all(fd, text, strlen(text)) == 0 &&
		       (geteuid() != 0 || fchown(fd, directory.status.st_uid, directory.status.st_gid) == 0);
	int result = written ? 0 : fail_errno("write %s", path);

	plain_restore(&directory);
	return result;
}

/* In place, since a new file would end its guard in every other sandbox that runs in this project. */
static int update_config(const char *path, const char *text)
{
	struct stat status;

	cleanup_fd int fd = plain_open_file(path, O_WRONLY, &status);
	if (fd < 0)
		return -1;
	if (fd_write_all(fd, text, strlen(text)) < 0 || ftruncate(fd, (off_t)strlen(text)) < 0)
		return fail_errno("write %s", path);
	return 0;
}

/* The sandbox could write the real file if it made it, or if the host replaced it meanwhile. */
static void check_config(struct sweep *sweep, const char *path)
{
	const char *before = json_map_get(sweep->baseline->configs, path);
	struct git_merge merge = { before ?: "", .real = before ?: "", .nested = !before,
				   .context = path_parent(path) };

	if (!plain_type(path) || baseline_covers(sweep->baseline, path))
		return;

	const char *reason = judge(&merge, path);
	if (!reason && !plain_is_lone_file(path))
		reason = "it has a second name";
	if (reason && sweep_set_aside(sweep, path, path, reason) == 0 && create_config(path, merge.new_real) < 0)
		sweep_note_failure(sweep);
}

static void take_copy(struct sweep *sweep, const struct json_pair *config)
{
	const struct baseline *baseline = sweep->baseline;
	const char *before = json_map_get(baseline->configs, config->key);
	const char *copies = path_real(baseline_copies(baseline->guards.store, baseline->run));
	const char *copy = copies ? path_join(copies, baseline_copy_name(config->key)) : NULL;
	struct bytes current;

	if (!before || !copy || !plain_type(copy) || plain_read(config->key, GIT_CONFIG_SIZE_MAX, &current) < 0)
		return;

	struct git_merge merge = { git_config_append(git_without_logins(before, before) ?: "", config->value),
				   .real = current.data };
	const char *reason = judge(&merge, copy);
	if (!streq(merge.new_real, current.data) && update_config(config->key, merge.new_real) < 0)
		reason = arena_strdup(fail_message());
	if (reason)
		(void)sweep_set_aside(sweep, copy, config->key, reason);
}

static bool has_only_samples(const char *hooks)
{
	struct strings names;

	cleanup_fd int directory = plain_open(hooks, O_PATH | O_DIRECTORY);
	if (directory < 0 || dir_list(directory, ".", &names) < 0)
		return false;
	list_each (name, names)
		if (!text_ends_with(*name, ".sample"))
			return false;
	return true;
}

/* What "git init" and "git worktree add" make is harmless. */
static bool is_as_git_makes_it(const struct survey *survey, const char *git_dir, const char *name)
{
	if (streq(name, "hooks"))
		return has_only_samples(path_join(git_dir, name));
	return streq(name, "commondir") && plain_is_lone_file(path_join(git_dir, name)) &&
	       git_dir_is_worktree(git_dir) && strings_sorted_contain(survey->git_dirs, git_dir_common(git_dir));
}

static void check_git_dir(struct sweep *sweep, const struct survey *survey, const char *git_dir)
{
	if (!survey_is_unprotected(survey, path_join(git_dir, "config")))
		check_config(sweep, path_join(git_dir, "config"));

	for (const char *const *name = git_dir_trusted; *name; name++) {
		const char *path = path_join(git_dir, *name);

		if (plain_type(path) && !baseline_covers(sweep->baseline, path) &&
		    !survey_is_unprotected(survey, path) && !is_as_git_makes_it(survey, git_dir, *name))
			sweep_if_new(sweep, path);
	}
}

/* A new pointer may stay if it leads, by no link, to a git directory that has been swept. */
static bool leads_to_swept(const struct survey *survey, const char *pointer)
{
	const char *target = git_dir_pointed_at(pointer), *written = git_dir_read_line(pointer, "gitdir: ");

	if (!target || !written || !plain_is_lone_file(pointer))
		return false;
	if (strings_sorted_contain(survey->git_dirs, target))
		return streq(path_real(git_path_from(path_parent(pointer), written)), target);

	/* In a container git writes the path that it sees there, which leads nowhere on the host. */
	list_each (view, survey->guards->views) {
		const char *rest = streq(written, target) ? path_below(target, view->key) : NULL;

		if (rest && strings_sorted_contain(survey->git_dirs, path_join(view->value, rest)))
			return !file_exists(target);
	}
	return false;
}

void sweep_git(struct sweep *sweep, const struct survey *survey)
{
	list_each (git_dir, survey->git_dirs)
		check_git_dir(sweep, survey, *git_dir);
	list_each (pointer, survey->git_pointers)
		if (!survey_is_unprotected(survey, *pointer) && !leads_to_swept(survey, *pointer))
			sweep_if_new(sweep, *pointer);
	list_each (link, survey->links)
		if (git_dir_holds_submodules(*link) && !survey_is_unprotected(survey, *link))
			sweep_if_new(sweep, *link);
	list_each (config, sweep->baseline->guards.git_configs)
		if (guarded_is_writable(survey->guards, config->key))
			take_copy(sweep, config);
}
