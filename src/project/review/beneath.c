#include "project/review/beneath.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/stat.h>

#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"

int beneath_open(int top, const char *path, int flags)
{
	return file_open_resolved(top, path, flags, RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV);
}

int beneath_open_parent(int top, const char *path)
{
	return beneath_open(top, path_parent(path), O_PATH | O_DIRECTORY);
}

static int inspect(int top, const char *path, struct stat *status)
{
	cleanup_fd int found = beneath_open(top, path, O_PATH | O_NOFOLLOW);

	return found < 0 || fstat(found, status) < 0 ? -1 : take_fd(&found);
}

int beneath_open_file(int top, const char *path)
{
	struct stat status;

	cleanup_fd int found = inspect(top, path, &status);
	if (found < 0)
		return -1;

	errno = EINVAL;
	return S_ISREG(status.st_mode) ? beneath_open(top, path, O_RDONLY | O_NONBLOCK | O_NOCTTY) : -1;
}

int beneath_read(int top, const char *path, size_t limit, struct bytes *content)
{
	struct stat status;
	char target[PATH_MAX];

	cleanup_fd int found = inspect(top, path, &status);
	if (found < 0)
		return -1;

	if (S_ISLNK(status.st_mode)) {
		ssize_t length = readlinkat(found, "", target, sizeof(target));
		if (length < 0)
			return -1;
		*content = (struct bytes){ arena_copy(target, (size_t)length), (size_t)length };
		return 0;
	}

	errno = EFBIG;
	cleanup_fd int file = (size_t)status.st_size > limit ? -1 : beneath_open_file(top, path);
	return file < 0 ? -1 : fd_read_sized(file, path, (size_t)status.st_size, limit, content);
}

int beneath_sync(int top, const char *path)
{
	cleanup_fd int file = beneath_open(top, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);

	return file < 0 || fsync(file) < 0 ? fail_errno("write %s to the disk", path) : 0;
}
