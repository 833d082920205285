#include "guard/plain.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>

#include "util/arena.h"
#include "util/cleanup.h"
#include "util/doubt.h"

int plain_open(const char *path, int flags)
{
	int fd = file_open_resolved(AT_FDCWD, path, flags, RESOLVE_NO_SYMLINKS);

	return fd < 0 ? fail_errno("open %s", path) : fd;
}

int plain_open_file(const char *path, int flags, struct stat *status)
{
	errno = EINVAL;
	if (plain_type(path) != S_IFREG)
		return fail("%s is not a regular file", path);

	cleanup_fd int fd = plain_open(path, flags | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return -1;
	if (file_status(fd, "", status, AT_EMPTY_PATH) < 0 || !S_ISREG(status->st_mode))
		return fail("%s has been replaced", path);
	return take_fd(&fd);
}

int plain_read(const char *path, size_t limit, struct bytes *content)
{
	struct stat status;

	cleanup_fd int fd = plain_open_file(path, O_RDONLY, &status);
	return fd < 0 ? -1 : fd_read_all(fd, path, limit, content);
}

static bool inspect(const char *path, struct statx *status)
{
	cleanup_fd int fd = file_open_resolved(AT_FDCWD, path, O_PATH | O_NOFOLLOW, RESOLVE_NO_SYMLINKS);

	if (fd >= 0 && statx(fd, "", AT_EMPTY_PATH, STATX_TYPE | STATX_NLINK | STATX_INO | STATX_BTIME, status) == 0)
		return true;
	doubt_note(path);
	return false;
}

mode_t plain_type(const char *path)
{
	struct statx status;

	return inspect(path, &status) ? status.stx_mode & S_IFMT : 0;
}

bool plain_is_lone_file(const char *path)
{
	struct statx status;

	return inspect(path, &status) && S_ISREG(status.stx_mode) && status.stx_nlink == 1;
}

/* Inode numbers are used again at once, so the time of birth goes with them. */
const char *plain_identity(const char *path)
{
	struct statx status;

	if (!inspect(path, &status))
		return NULL;
	return arena_printf("%llu@%lld.%u", status.stx_ino, status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
}

int plain_chmod(int fd, mode_t mode)
{
	return chmod(arena_printf("/proc/self/fd/%d", fd), mode & ALLPERMS);
}

const char *plain_link_target(const char *path)
{
	char target[PATH_MAX];

	cleanup_fd int fd = plain_open(path, O_PATH | O_NOFOLLOW);
	ssize_t length = readlinkat(fd, "", target, sizeof(target));
	if (length < 0)
		doubt_note(path);
	return length < 0 ? NULL : arena_copy(target, (size_t)length);
}

int plain_make_writable(struct plain_writable *directory, const char *path)
{
	cleanup_fd int fd = plain_open(path, O_PATH | O_DIRECTORY);
	if (fd < 0 || fstat(fd, &directory->status) < 0)
		return fail_errno("open %s", path);

	/* If this fails, so does what the caller is about to do. */
	if (!(directory->status.st_mode & S_IWUSR))
		(void)plain_chmod(fd, directory->status.st_mode | S_IWUSR);
	directory->fd = take_fd(&fd);
	return 0;
}

void plain_restore(struct plain_writable *directory)
{
	if (!(directory->status.st_mode & S_IWUSR))
		(void)plain_chmod(directory->fd, directory->status.st_mode);
	close_fd(&directory->fd);
}
