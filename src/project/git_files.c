#include "project/git_files.h"

#include <fcntl.h>

#include "git/dir.h"
#include "project/real.h"
#include "project/scan.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/text.h"

struct config_file {
	struct judge *judge;
	const char *git_dir;
};

/* Whether a host path is a real directory of the project in which git's configuration and hooks are judged. */
static bool is_judged_git_dir(struct judge *judge, const char *host_path)
{
	const char *path = path_below(host_path, judge->top.path);
	cleanup_fd int directory = path ? real_open(judge->top, host_path, O_PATH | O_DIRECTORY) : -1;

	if (directory < 0)
		return false;
	return (verdict_of(judge, path, S_IFDIR).traits & (TRAIT_IN_GIT | TRAIT_IN_REFS)) == TRAIT_IN_GIT;
}

/* The directory may be yet to come, as at an apply. A link that took its place within a git directory would be held. */
static bool will_be_judged_git_dir(struct judge *judge, const char *host_path)
{
	const char *path = path_below(host_path, judge->top.path), *existing = host_path;

	if (!path || (verdict_of(judge, path, S_IFDIR).traits & TRAIT_IN_REFS))
		return false;
	while (!is_judged_git_dir(judge, existing)) {
		cleanup_fd int file = real_open(judge->top, existing, O_PATH | O_NOFOLLOW);

		if (file >= 0 || errno != ENOENT || !judge->layer.path)
			return false;
		existing = path_parent(existing);
	}
	return true;
}

/* A project that is a worktree or a submodule has its repository elsewhere, in a view of its own. */
static bool is_in_own_repository(const struct judge *judge, const char *host_path)
{
	const char *git_dir, *common;

	if (real_git_dir_of(judge->top, judge->top.path, &git_dir) < 0 || !git_dir ||
	    path_below(git_dir, judge->top.path) ||
	    real_read_pointer(judge->top, path_join(git_dir, "commondir"), "", &common) < 0)
		return false;
	return path_below(host_path, path_join(git_dir, "modules")) ||
	       path_below(host_path, path_join(common ? common : git_dir, "worktrees"));
}

/* If NAME is a link, the kernel resolves "NAME/.." to another place than path_clean does. */
static bool goes_up_after_name(const char *path)
{
	while (text_after(path, "../"))
		path += strlen("../");
	return strstr(path, "/..");
}

static bool is_harmless_pointer(struct judge *judge, const char *host_path, struct bytes content)
{
	const char *git_dir = real_pointer_target(host_path, content, "gitdir: ");

	if (!git_dir || goes_up_after_name(content.data + strlen("gitdir: ")))
		return false;
	if (!will_be_judged_git_dir(judge, git_dir) && !is_in_own_repository(judge, git_dir))
		return false;

	/* The "commondir" of a new worktree may be yet to come, and then the repository's settings will count. */
	const char *working_tree = path_parent(host_path), *above = path_parent(git_dir);
	if (streq(path_name(above), "worktrees") && scan_new_working_tree(judge, working_tree, path_parent(above)) != 0)
		return false;
	return scan_new_working_tree(judge, working_tree, git_dir) == 0;
}

/* Git writes this file in COMMON/worktrees/NAME. */
static bool is_harmless_commondir(struct judge *judge, const char *host_path, struct bytes content)
{
	const char *worktrees = path_parent(path_parent(host_path));

	if (!streq(content.data, "../..\n") || content.size != strlen(content.data) ||
	    !streq(path_name(worktrees), "worktrees"))
		return false;
	return is_judged_git_dir(judge, path_parent(worktrees));
}

bool git_file_is_harmless(struct judge *judge, enum git_file kind, const char *path, struct bytes content)
{
	const char *host_path = real_host_path(judge->top, path);

	if (kind == GIT_FILE_POINTER)
		return is_harmless_pointer(judge, host_path, content);
	if (kind == GIT_FILE_COMMONDIR)
		return is_harmless_commondir(judge, host_path, content);
	return kind == GIT_FILE_TODO && git_todo_is_harmless(content);
}

bool git_file_may_go(struct judge *judge, enum git_file kind, const char *path, struct bytes content)
{
	struct git_merge merge = { .before = content.data, .after = "", .real = content.data, .held = content.data };

	/* Without one of these, git runs less than before. */
	if (kind != GIT_FILE_CONFIG)
		return true;
	return git_file_merge(judge, path, &merge) == 0 && merge.nested && !merge.refused.count;
}

/* core.worktree says where git checks files out, so it must name a directory that points back at this repository. */
static bool is_working_tree(const void *context, const char *value)
{
	const struct config_file *file = context;
	const char *way = git_path_from(file->git_dir, value), *tree = path_clean(way), *git_dir, *end;
	struct judge *judge = file->judge;

	if (goes_up_after_name(value) || real_git_dir_of(judge->top, tree, &git_dir) < 0)
		return false;
	if (!git_dir && judge->layer.path && real_git_dir_of(judge->layer, tree, &git_dir) < 0)
		return false;
	return streq(git_dir, file->git_dir) && scan_guard_way(judge, way, &end) == 0;
}

/* The top's ".git" may be a file that names another directory, such as ".bare". */
static bool is_own_git_dir(const struct judge *judge, const char *host_path)
{
	const char *git_dir;

	if (!judge->had_repository)
		return false;
	return real_git_dir_of(judge->top, judge->top.path, &git_dir) < 0 || streq(git_dir, host_path);
}

int git_file_merge(struct judge *judge, const char *path, struct git_merge *merge)
{
	const char *directory = real_parent(path);
	const struct config_file file = { judge, real_host_path(judge->top, directory) };
	const bool in_git = verdict_of(judge, directory, S_IFDIR).traits & TRAIT_IN_GIT;
	const bool own = !*directory || is_own_git_dir(judge, file.git_dir);

	merge->nested = in_git && !own;
	merge->per_worktree = streq(path_name(path), "config.worktree");
	merge->is_working_tree = is_working_tree;
	merge->context = &file;
	return git_merge(merge);
}
