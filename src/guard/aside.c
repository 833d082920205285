#include "guard/aside.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>

#include "guard/plain.h"
#include "linux/mount/root_path.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/random.h"

/* What is larger is not copied to another file system. */
enum {
	COPY_DEPTH_MAX = 16,
	COPY_BYTES_MAX = 64 << 20,
	COPY_BYTES_PER_FILE = 4096,
};

static int copy_file(const char *path, int to, const char *name, off_t *budget)
{
	struct stat status;

	cleanup_fd int source = plain_open_file(path, O_RDONLY, &status);
	if (source < 0 || (*budget -= status.st_size) < 0)
		return -1;

	cleanup_fd int copy = openat(to, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status.st_mode & ACCESSPERMS);
	bool whole = copy >= 0 && sendfile(copy, source, NULL, (size_t)status.st_size) == status.st_size;

	/* The original is about to be removed. */
	return whole ? fsync(copy) : -1;
}

static int copy_tree(const char *path, int to, const char *name, unsigned depth, off_t *budget)
{
	const mode_t type = plain_type(path);
	struct strings names;

	if (depth > COPY_DEPTH_MAX || (*budget -= COPY_BYTES_PER_FILE) < 0)
		return -1;
	if (type == S_IFLNK) {
		const char *target = plain_link_target(path);

		return target ? symlinkat(target, to, name) : -1;
	}
	if (type != S_IFDIR)
		return copy_file(path, to, name, budget);

	cleanup_fd int source = plain_open(path, O_PATH | O_DIRECTORY);
	cleanup_fd int copy = mkdirat(to, name, 0700) < 0 ? -1 : openat(to, name, O_PATH | O_CLOEXEC);
	if (source < 0 || copy < 0 || dir_list(source, ".", &names) < 0)
		return -1;
	list_each (entry, names)
		if (copy_tree(path_join(path, *entry), copy, *entry, depth + 1, budget) < 0)
			return -1;
	return 0;
}

/* Moving a directory to another parent takes the right to write it. */
static void allow_moving(const char *path)
{
	struct stat status;

	cleanup_fd int fd = plain_open(path, O_PATH | O_DIRECTORY);
	if (fd >= 0 && fstat(fd, &status) == 0 && (status.st_mode & S_IRWXU) != S_IRWXU)
		(void)plain_chmod(fd, status.st_mode | S_IRWXU);
}

static bool carry(int parent, const char *path, const char *directory, const char *name)
{
	off_t budget = COPY_BYTES_MAX;

	cleanup_fd int top = dir_open_private(directory);
	cleanup_fd int to = top < 0 ? -1 : root_path_create_parent(&(struct root){ .fd = top }, path_join("/", name));
	if (to < 0)
		return false;

	allow_moving(path);
	if (renameat2(parent, path_name(path), to, path_name(name), RENAME_NOREPLACE) == 0)
		return true;
	if (faccessat(to, path_name(name), F_OK, AT_SYMLINK_NOFOLLOW) == 0)
		return false;
	if (copy_tree(path, to, path_name(name), 0, &budget) < 0) {
		(void)tree_remove(to, path_name(name));
		return false;
	}
	if (tree_remove(parent, path_name(path)) < 0)
		warning("%s", fail_message());
	return true;
}

/* The first step alone makes it harmless, and needs no room on any disk. */
static const char *move(int parent, const char *path, const char *directory, const char *name)
{
	const char *neutral = arena_printf("set-aside-%s-%.64s~", random_name(), path_name(path));

	if (renameat(parent, path_name(path), parent, neutral) < 0)
		return fail_errno_null("set aside %s", path);

	path = path_join(path_parent(path), neutral);
	return carry(parent, path, directory, name) ? path_join(directory, name) : path;
}

const char *aside_move(const char *path, const char *directory, const char *name)
{
	struct plain_writable parent;

	if (plain_make_writable(&parent, path_parent(path)) < 0)
		return NULL;

	const char *kept = move(parent.fd, path, directory, name);
	plain_restore(&parent);
	return kept;
}
