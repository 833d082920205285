#include "linux/mount/copy_up.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "util/cleanup.h"
#include "util/fail.h"
#include "util/file.h"

enum {
	DEPTH_MAX = 256
};

static int copy_tree(int from, int to, int depth);

static int copy_file(int from, int to, const char *name)
{
	ssize_t count = -1;

	cleanup_fd int in = openat(from, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	cleanup_fd int out = openat(to, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	while (in >= 0 && out >= 0 && (count = sendfile(out, in, NULL, INT_MAX)) > 0)
		continue;
	return count < 0 ? -1 : 0;
}

static int copy_link(int from, int to, const char *name)
{
	char target[PATH_MAX] = "";

	return readlinkat(from, name, target, sizeof(target) - 1) < 0 ? -1 : symlinkat(target, to, name);
}

static int copy_directory(int from, int to, const char *name, int depth)
{
	const int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;

	errno = ELOOP;
	if (depth == DEPTH_MAX || mkdirat(to, name, 0700) < 0)
		return -1;

	cleanup_fd int in = openat(from, name, flags);
	cleanup_fd int out = openat(to, name, flags);
	return in < 0 || out < 0 ? -1 : copy_tree(in, out, depth + 1);
}

static int copy_entry(int from, int to, const char *name, int depth)
{
	struct stat status;

	if (fstatat(from, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return -1;

	int copied = S_ISREG(status.st_mode)   ? copy_file(from, to, name)
		     : S_ISLNK(status.st_mode) ? copy_link(from, to, name)
		     : S_ISDIR(status.st_mode) ? copy_directory(from, to, name, depth)
					       : mknodat(to, name, status.st_mode, status.st_rdev);
	if (copied < 0)
		return -1;

	/* EINVAL: the owner has no id in this user namespace, so the copy stays ours. */
	if (fchownat(to, name, status.st_uid, status.st_gid, AT_SYMLINK_NOFOLLOW) < 0 && errno != EINVAL)
		return -1;
	return S_ISLNK(status.st_mode) ? 0 : fchmodat(to, name, status.st_mode & ALLPERMS, 0);
}

static int copy_tree(int from, int to, int depth)
{
	cleanup_dir DIR *dir = dir_open(from, ".");
	if (!dir)
		return -1;

	for (const struct dirent *entry; (entry = dir_next(dir));)
		if (copy_entry(from, to, entry->d_name, depth) < 0)
			return -1;
	return errno ? -1 : 0;
}

int copy_up(int from, int to)
{
	return copy_tree(from, to, 0) < 0 ? fail_errno("copy what it covers") : 0;
}
