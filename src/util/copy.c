#include "util/copy.h"

#include <sys/param.h>
#include <sys/sendfile.h>

enum {
	BLOCK_SIZE = 64 << 10,
	DEPTH_MAX = 256,
};

/* Skips a hole, where the file system can tell of one. */
static off_t next_data(int file, off_t from, off_t size)
{
	off_t at = lseek(file, from, SEEK_DATA);

	if (at >= 0)
		return at;
	return errno == ENXIO ? size : from;
}

bool copy_is_prefix(int first, int second)
{
	static char one[BLOCK_SIZE], other[BLOCK_SIZE];
	const off_t size = lseek(first, 0, SEEK_END);

	if (size > lseek(second, 0, SEEK_END))
		return false;
	for (off_t at = 0; size >= 0; at += BLOCK_SIZE) {
		const off_t in_first = next_data(first, at, size), in_second = next_data(second, at, size);

		at = MIN(in_first, in_second);
		if (at >= size)
			return true;

		const ssize_t count = MIN(size - at, BLOCK_SIZE);
		if (pread(first, one, BLOCK_SIZE, at) != count || pread(second, other, (size_t)count, at) != count ||
		    memcmp(one, other, (size_t)count) != 0)
			break;
	}
	return false;
}

bool copy_is_equal(int first, int second)
{
	return lseek(first, 0, SEEK_END) == lseek(second, 0, SEEK_END) && copy_is_prefix(first, second);
}

static int copy_around_holes(int from, int to, off_t size)
{
	for (off_t at = next_data(from, 0, size); at < size; at = next_data(from, at, size)) {
		const off_t end = lseek(from, at, SEEK_HOLE);

		/* sendfile returns 0, and sets no errno, if the file has shrunk meanwhile. */
		errno = EIO;
		if (end < 0 || lseek(to, at, SEEK_SET) < 0 || sendfile(to, from, &at, (size_t)(end - at)) <= 0)
			return -1;
	}
	return ftruncate(to, size);
}

int copy_content(int from, int to)
{
	struct stat status;
	ssize_t count;
	off_t at = 0;

	if (fstat(from, &status) < 0)
		return -1;
	if (status.st_size > BLOCK_SIZE)
		return copy_around_holes(from, to, status.st_size);

	/* A small file may end before or after its size, because files in /proc and /sys do not tell the true one. */
	do
		count = sendfile(to, from, &at, INT_MAX);
	while (count > 0 && at != status.st_size);
	return count < 0 ? -1 : 0;
}

static int copy_file(int from, int to, const char *name)
{
	cleanup_fd int in = openat(from, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	cleanup_fd int out = openat(to, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (in < 0 || out < 0)
		return -1;
	return copy_content(in, out);
}

static int copy_link(int from, int to, const char *name)
{
	char target[PATH_MAX] = "";

	if (readlinkat(from, name, target, sizeof(target) - 1) < 0)
		return -1;
	return symlinkat(target, to, name);
}

static int copy_entries(int from, int to, int depth);

static int copy_directory(int from, int to, const char *name, int depth)
{
	const int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

	errno = ELOOP;
	if (depth == DEPTH_MAX || mkdirat(to, name, 0700) < 0)
		return -1;

	cleanup_fd int in = openat(from, name, flags);
	cleanup_fd int out = openat(to, name, flags);
	if (in < 0 || out < 0)
		return -1;
	return copy_entries(in, out, depth + 1);
}

static int create_copy(int from, int to, const char *name, const struct stat *status, int depth)
{
	switch (status->st_mode & S_IFMT) {
	case S_IFREG:
		return copy_file(from, to, name);
	case S_IFLNK:
		return copy_link(from, to, name);
	case S_IFDIR:
		return copy_directory(from, to, name, depth);
	default:
		return mknodat(to, name, status->st_mode, status->st_rdev);
	}
}

static int copy_entry(int from, int to, const char *name, int depth)
{
	struct stat status;

	if (fstatat(from, name, &status, AT_SYMLINK_NOFOLLOW) < 0 || create_copy(from, to, name, &status, depth) < 0)
		return -1;

	/* EINVAL means that the owner has no id in this user namespace, so the copy stays ours. */
	if (fchownat(to, name, status.st_uid, status.st_gid, AT_SYMLINK_NOFOLLOW) < 0 && errno != EINVAL)
		return -1;
	if (utimensat(to, name, (struct timespec[]){ status.st_atim, status.st_mtim }, AT_SYMLINK_NOFOLLOW) < 0)
		return -1;
	if (S_ISLNK(status.st_mode))
		return 0;
	return fchmodat(to, name, status.st_mode & ALLPERMS, 0);
}

static int copy_entries(int from, int to, int depth)
{
	struct strings names;

	if (dir_list(from, ".", &names) < 0)
		return -1;
	list_each (name, names)
		if (copy_entry(from, to, *name, depth) < 0)
			return -1;
	return 0;
}

int copy_tree(int from, int to)
{
	if (copy_entries(from, to, 0) < 0)
		return fail_errno("copy the directory's files");
	return 0;
}
