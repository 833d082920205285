#include "util/untrusted.h"

#include <linux/openat2.h>

enum {
	READ_FLAGS = O_RDONLY | O_NONBLOCK | O_NOCTTY
};

int untrusted_open(int top, const char *path, int flags)
{
	const uint64_t confinement = top == AT_FDCWD ? 0 : RESOLVE_BENEATH | RESOLVE_NO_XDEV;

	int fd = file_open_resolved(top, path, flags, RESOLVE_NO_SYMLINKS | confinement);
	if (fd < 0)
		return fail_errno("open %s", path);
	return fd;
}

int untrusted_open_parent(int top, const char *path)
{
	return untrusted_open(top, path_parent(path), O_PATH | O_DIRECTORY);
}

static int open_if_regular(int top, const char *path, int flags, struct stat *status)
{
	cleanup_fd int fd = untrusted_open(top, path, flags);
	if (fd < 0)
		return -1;
	if (fstat(fd, status) < 0)
		return fail_errno("open %s", path);
	if (!S_ISREG(status->st_mode)) {
		errno = EINVAL;
		return fail("%s is not a regular file; replace or remove it", path);
	}
	return take_fd(&fd);
}

/* The type is checked twice, because the file can be replaced between the two opens. */
static int open_file(int top, const char *path, struct stat *status)
{
	cleanup_fd int handle = open_if_regular(top, path, O_PATH | O_NOFOLLOW, status);
	if (handle < 0)
		return -1;
	return open_if_regular(top, path, READ_FLAGS, status);
}

int untrusted_open_file(int top, const char *path)
{
	return open_file(top, path, &(struct stat){ 0 });
}

int untrusted_read(int top, const char *path, size_t limit, struct bytes *content)
{
	struct stat status;

	cleanup_fd int fd = open_file(top, path, &status);
	if (fd < 0)
		return errno == ENOENT ? 0 : -1;
	if (fd_read_sized(fd, path, (size_t)status.st_size, limit, content) < 0)
		return -1;
	return 1;
}

int untrusted_read_link(int top, const char *path, struct bytes *target)
{
	char text[PATH_MAX];

	cleanup_fd int link = untrusted_open(top, path, O_PATH | O_NOFOLLOW);
	if (link < 0)
		return -1;

	ssize_t length = readlinkat(link, "", text, sizeof(text));
	if (length < 0)
		return fail_errno("read the link %s", path);
	*target = (struct bytes){ arena_copy(text, (size_t)length), (size_t)length };
	return 0;
}

int untrusted_sync(int top, const char *path)
{
	cleanup_fd int file = untrusted_open(top, path, READ_FLAGS);

	if (file < 0 || fsync(file) < 0)
		return fail_errno("write %s to the disk", path);
	return 0;
}
