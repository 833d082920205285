#include "util/lock.h"

#include <sys/file.h>

#include "util/look.h"

int lock_directory(const char *path)
{
	cleanup_fd int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (directory < 0 || TEMP_FAILURE_RETRY(flock(directory, LOCK_EX)) < 0)
		return fail_errno("lock %s", path);
	return take_fd(&directory);
}

int lock_take(int fd, const char *path)
{
	struct stat locked, named;

	if (TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) < 0 || fstat(fd, &locked) < 0)
		return fail_errno("lock %s", path);

	int found = look_status(AT_FDCWD, path, &named, 0);
	if (found <= 0)
		return found;
	return named.st_dev == locked.st_dev && named.st_ino == locked.st_ino;
}

/* flock has no timeout, so this tries again and again. */
int lock_within(int fd, const char *path, int seconds)
{
	enum {
		TRIES_PER_SECOND = 250
	};

	for (int tries = 0; tries <= seconds * TRIES_PER_SECOND; tries++) {
		if (lock_try(fd) == 0)
			return 0;
		if (errno != EWOULDBLOCK)
			return fail_errno("lock %s", path);
		usleep(1000000 / TRIES_PER_SECOND);
	}
	return fail(
		"timed out after %d s waiting for the lock on %s; try again once the command that holds it has ended",
		seconds, path);
}

int lock_wait(int fd)
{
	return (int)TEMP_FAILURE_RETRY(flock(fd, LOCK_EX));
}

int lock_shared(int fd)
{
	return (int)TEMP_FAILURE_RETRY(flock(fd, LOCK_SH));
}

int lock_try(int fd)
{
	return flock(fd, LOCK_EX | LOCK_NB);
}

int lock_try_shared(int fd)
{
	return flock(fd, LOCK_SH | LOCK_NB);
}

void lock_release(int fd)
{
	flock(fd, LOCK_UN);
}

bool lock_is_held(int directory)
{
	cleanup_fd int probe = openat(directory, ".", O_RDONLY | O_CLOEXEC);

	return lock_try_shared(probe) < 0 && errno == EWOULDBLOCK;
}
