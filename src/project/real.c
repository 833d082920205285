#include "project/real.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/stat.h>

#include "git/dir.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/file.h"
#include "util/look.h"
#include "util/path.h"
#include "util/text.h"
#include "util/untrusted.h"

const char *real_host_path(struct open_directory top, const char *path)
{
	return *path ? path_join(top.path, path) : top.path;
}

const char *real_join(const char *directory, const char *name)
{
	return *directory ? path_join(directory, name) : name;
}

const char *real_parent(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? arena_copy(path, (size_t)(slash - path)) : "";
}

int real_open(struct open_directory top, const char *host_path, int flags)
{
	const char *below = path_below(host_path, top.path);

	if (!below)
		return file_open_resolved(AT_FDCWD, host_path, flags, RESOLVE_NO_SYMLINKS);
	return file_open_resolved(top.fd, *below ? below : ".", flags, RESOLVE_NO_SYMLINKS | RESOLVE_BENEATH);
}

int real_read(struct open_directory top, const char *host_path, size_t limit, struct bytes *content)
{
	cleanup_fd int parent = real_open(top, path_parent(host_path), O_PATH | O_DIRECTORY);
	struct stat status;

	if (parent < 0 || fstatat(parent, path_name(host_path), &status, AT_SYMLINK_NOFOLLOW) < 0)
		return look_failed(host_path);
	if (!S_ISREG(status.st_mode) || (size_t)status.st_size > limit)
		return 0;

	/* The file may be a mount point, as a container's ~/.gitconfig often is. */
	cleanup_fd int file = real_open(top, host_path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
	if (file < 0 || fd_read_sized(file, host_path, (size_t)status.st_size, limit, content) < 0)
		return look_failed(host_path);
	return 1;
}

const char *real_pointer_target(const char *host_path, struct bytes text, const char *prefix)
{
	while (text.size && strchr("\r\n", text.data[text.size - 1]))
		text.size--;

	const char *line = arena_copy(text.data, text.size), *target = text_after(line, prefix);
	if (strlen(line) != text.size || text_empty(target))
		return NULL;
	return path_clean(git_path_from(path_parent(host_path), target));
}

int real_read_pointer(struct open_directory top, const char *host_path, const char *prefix, const char **target)
{
	struct bytes text = { 0 };
	int found = real_read(top, host_path, PATH_MAX, &text);

	*target = found > 0 ? real_pointer_target(host_path, text, prefix) : NULL;
	return found < 0 ? -1 : 0;
}

static int keep_walking(__attribute__((unused)) const struct path_step *step, __attribute__((unused)) void *context)
{
	return 0;
}

int real_git_dir_of(struct open_directory top, const char *working_tree, const char **git_dir)
{
	const char *dot_git = path_join(working_tree, ".git");
	cleanup_fd int fd = real_open(top, dot_git, O_PATH | O_NOFOLLOW);
	struct stat status;

	*git_dir = NULL;
	if (fd < 0 || fstat(fd, &status) < 0)
		return look_failed(dot_git);
	if (S_ISREG(status.st_mode))
		return real_read_pointer(top, dot_git, "gitdir: ", git_dir);
	if (path_walk_via(top, dot_git, keep_walking, NULL, git_dir) < 0)
		return look_failed(dot_git);
	return 0;
}

int real_find_repository(struct open_directory top, const char *directory, const char **working_tree,
			 const char **git_dir)
{
	*git_dir = NULL;
	for (; !*git_dir && !streq(directory, "/"); directory = path_parent(directory)) {
		*working_tree = directory;
		if (real_git_dir_of(top, directory, git_dir) < 0)
			return -1;
	}
	return 0;
}
