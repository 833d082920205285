#include "util/file.h"

#include <linux/openat2.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/syscall.h>

#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/text.h"

static int too_large(const char *name, size_t limit)
{
	errno = EFBIG;
	return fail("%s is larger than the limit of %zu bytes", name, limit);
}

int fd_read_sized(int fd, const char *name, size_t expected, size_t limit, struct bytes *content)
{
	struct buffer got = { 0 };

	if (expected > limit)
		return too_large(name, limit);

	/* One byte more, so that the read which finds the end needs no larger buffer. */
	buffer_reserve(&got, expected + 1);
	while (got.bytes.size <= limit) {
		char *end = buffer_reserve(&got, 1);

		ssize_t count = TEMP_FAILURE_RETRY(read(fd, end, got.capacity - got.bytes.size));
		if (count < 0)
			return fail_errno("read %s", name);
		if (count == 0) {
			*content = got.bytes;
			return 0;
		}
		got.bytes.size += (size_t)count;
	}
	return too_large(name, limit);
}

/* Kernel files and pipes do not tell their size. */
enum {
	UNKNOWN_SIZE_GUESS = 1024
};

int fd_read_all(int fd, const char *name, size_t limit, struct bytes *content)
{
	return fd_read_sized(fd, name, MIN(UNKNOWN_SIZE_GUESS, limit), limit, content);
}

int file_read(int at, const char *path, size_t limit, struct bytes *content)
{
	struct stat status;

	cleanup_fd int fd = openat(at, path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &status) < 0)
		return fail_errno("open %s", path);
	if (!S_ISREG(status.st_mode)) {
		errno = EINVAL;
		return fail("%s is not a regular file", path);
	}
	if (!status.st_blocks)
		return fd_read_all(fd, path, limit, content);
	return fd_read_sized(fd, path, (size_t)status.st_size, limit, content);
}

int file_read_optional(int at, const char *path, size_t limit, struct bytes *content)
{
	if (file_read(at, path, limit, content) == 0)
		return 1;
	return errno == ENOENT || errno == ENOTDIR ? 0 : -1;
}

int fd_write_all(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
		if (count < 0)
			return -1;
		done += (size_t)count;
	}
	return 0;
}

int file_set(int at, const char *path, const char *value)
{
	cleanup_fd int fd = openat(at, path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0 || write(fd, value, strlen(value)) < 0)
		return fail_errno("write \"%s\" to %s", value, path);
	return 0;
}

int file_replace(int at, const char *path, const void *data, size_t size, mode_t mode)
{
	uint32_t unique;

	if (getrandom(&unique, sizeof(unique), GRND_INSECURE) < 0)
		return fail_errno("choose a temporary name for %s", path);

	const char *draft = arena_printf("%s.%08x~", path, unique);
	cleanup_fd int fd = openat(at, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (fd < 0)
		return fail_errno("create %s", path);

	if (fd_write_all(fd, data, size) < 0 || renameat(at, draft, at, path) < 0) {
		int cause = errno;

		unlinkat(at, draft, 0);
		errno = cause;
		return fail_errno("write %s", path);
	}
	return 0;
}

int file_open_resolved(int at, const char *path, int flags, uint64_t resolve)
{
	/* EAGAIN means that a rename or a mount anywhere on the machine raced with a "..". */
	enum {
		ATTEMPTS = 128
	};
	struct open_how how = { .flags = (unsigned)(flags | O_CLOEXEC), .resolve = resolve };
	int fd = -1;

	for (int i = 0; i < ATTEMPTS; i++) {
		fd = (int)syscall(SYS_openat2, at, path, &how, sizeof(how));
		if (fd >= 0 || errno != EAGAIN)
			break;
	}
	return fd;
}

int dir_create(const char *path, mode_t mode)
{
	if (mkdir(path, mode) == 0 || errno == EEXIST)
		return 0;

	const char *parent = path_parent(path);
	if (errno == ENOENT && !streq(parent, path)) {
		if (dir_create(parent, mode) < 0)
			return -1;
		if (mkdir(path, mode) == 0 || errno == EEXIST)
			return 0;
	}
	return fail_errno("create the directory %s", path);
}

int dir_open_private(const char *path)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
	struct stat status;

	cleanup_fd int fd = open(path, flags);
	if (fd < 0 && errno == ENOENT) {
		if (dir_create(path, 0700) < 0)
			return -1;
		fd = open(path, flags);
	}
	if (fd < 0 || fstat(fd, &status) < 0)
		return fail_errno("open %s", path);

	errno = EPERM;
	if (status.st_uid != geteuid())
		return fail("refusing to use %s, which belongs to user %u; choose a directory of your own", path,
			    status.st_uid);
	if (status.st_mode & (S_IWGRP | S_IWOTH))
		return fail("refusing to use %s, which other users can write; run chmod go-w on it", path);
	return take_fd(&fd);
}

DIR *dir_open(int at, const char *path)
{
	cleanup_fd int fd = openat(at, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	DIR *dir = fd < 0 ? NULL : fdopendir(fd);

	if (!dir)
		return fail_errno_null("open %s", path);
	take_fd(&fd);
	return dir;
}

const struct dirent *dir_next(DIR *dir)
{
	const struct dirent *entry;

	errno = 0;
	do
		entry = readdir(dir);
	while (entry && (streq(entry->d_name, ".") || streq(entry->d_name, "..")));
	return entry;
}

int dir_list(int at, const char *path, struct strings *names)
{
	cleanup_dir DIR *dir = dir_open(at, path);
	if (!dir)
		return -1;

	*names = (struct strings){ 0 };
	for (const struct dirent *entry = dir_next(dir); entry; entry = dir_next(dir))
		list_push(names, arena_strdup(entry->d_name));
	return errno ? fail_errno("list %s", path) : 0;
}

int tree_remove(int at, const char *path)
{
	struct strings names;

	if (unlinkat(at, path, 0) == 0 || errno == ENOENT)
		return 0;
	if (errno != EISDIR)
		return fail_errno("remove %s", path);

	cleanup_fd int parent = openat(at, path_parent(path), O_PATH | O_DIRECTORY | O_CLOEXEC);
	cleanup_fd int dir = file_open_resolved(parent, path_name(path), O_PATH | O_DIRECTORY,
						RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV);
	if (dir < 0)
		return fail_errno("open %s", path);

	/* Build tools and overlayfs leave directories that their owner cannot write. A failed chmod shows up below. */
	if (faccessat(dir, ".", R_OK | W_OK | X_OK, AT_EACCESS) < 0)
		(void)chmod(arena_printf("/proc/self/fd/%d", dir), 0700);

	if (dir_list(dir, ".", &names) < 0)
		return fail_within("remove %s", path);
	list_each (name, names)
		if (tree_remove(dir, *name) < 0)
			return -1;

	if (unlinkat(at, path, AT_REMOVEDIR) < 0 && errno != ENOENT)
		return fail_errno("remove %s", path);
	return 0;
}
