#include "git/dir.h"

#include <limits.h>

#include "util/cleanup.h"
#include "util/path.h"
#include "util/text.h"
#include "util/untrusted.h"

const char *const git_dir_trusted[] = { "hooks", "config.worktree", "commondir", NULL };

/* Returns S_IFDIR, S_IFLNK or the like, or 0 if nothing can be seen at `path` without following a link. */
static mode_t type_of(const char *path)
{
	struct stat status;

	cleanup_fd int fd = untrusted_open(AT_FDCWD, path, O_PATH | O_NOFOLLOW);
	if (fd < 0 || fstat(fd, &status) < 0)
		return 0;
	return status.st_mode & S_IFMT;
}

static bool has(const char *directory, const char *name)
{
	return type_of(path_join(directory, name)) != 0;
}

bool git_dir_is_one(const char *directory)
{
	return has(directory, "HEAD") &&
	       ((has(directory, "objects") && has(directory, "refs")) || has(directory, "commondir"));
}

const char *git_dir_read_line(const char *file, const char *prefix)
{
	struct bytes text;

	if (untrusted_read(AT_FDCWD, file, PATH_MAX, &text) <= 0)
		return NULL;
	while (text.size && (text.data[text.size - 1] == '\n' || text.data[text.size - 1] == '\r'))
		text.data[--text.size] = '\0';
	return strlen(text.data) == text.size ? text_after(text.data, prefix) : NULL;
}

const char *git_path_from(const char *directory, const char *path)
{
	return *path == '/' ? path : path_join(directory, path);
}

static const char *read_path(const char *file, const char *prefix)
{
	const char *path = git_dir_read_line(file, prefix);

	if (text_empty(path))
		return NULL;
	return path_clean(git_path_from(path_parent(file), path));
}

const char *git_dir_pointed_at(const char *pointer)
{
	return read_path(pointer, "gitdir: ");
}

const char *git_dir_back_pointer(const char *git_dir)
{
	return read_path(path_join(git_dir, "gitdir"), "");
}

const char *git_dir_of(const char *working_tree)
{
	const char *dot_git = path_join(working_tree, ".git");
	mode_t type = type_of(dot_git);

	if (type == S_IFLNK)
		return path_real(dot_git);
	return type == S_IFDIR ? dot_git : git_dir_pointed_at(dot_git);
}

bool git_dir_is_worktree(const char *git_dir)
{
	return streq(path_name(path_parent(git_dir)), "worktrees") &&
	       streq(git_dir_read_line(path_join(git_dir, "commondir"), ""), "../..");
}

bool git_dir_holds_submodules(const char *path)
{
	return strstr(path, "/.git/modules/") || text_ends_with(path, "/.git/modules");
}

const char *git_dir_common(const char *git_dir)
{
	return git_dir_is_worktree(git_dir) ? path_parent(path_parent(git_dir)) : git_dir;
}

struct git_settings git_dir_settings(const char *git_dir)
{
	struct git_settings settings;
	struct bytes text;

	if (untrusted_read(AT_FDCWD, path_join(git_dir, "config"), GIT_CONFIG_SIZE_MAX, &text) <= 0 ||
	    git_config_parse(text, &settings) < 0)
		return (struct git_settings){ 0 };
	return settings;
}

bool git_dir_points_back(const char *git_dir, const char *working_tree)
{
	if (git_dir_is_worktree(git_dir))
		return git_dir_is_one(git_dir_common(git_dir)) &&
		       streq(git_dir_back_pointer(git_dir), path_join(working_tree, ".git"));

	const char *named = git_config_value(git_dir_settings(git_dir), "core", NULL, "worktree");
	return named && git_dir_is_one(git_dir) && streq(path_clean(git_path_from(git_dir, named)), working_tree);
}
