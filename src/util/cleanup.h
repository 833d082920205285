/* Variables that release what they hold when they leave scope. None of them disturbs errno. */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#define cleanup_fd __attribute__((cleanup(close_fd)))
#define cleanup_dir __attribute__((cleanup(close_dir)))

/* Closes *fd if it is open, and leaves -1 there. */
static inline void close_fd(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

static inline void close_dir(DIR **dir)
{
	int saved = errno;

	if (*dir)
		closedir(*dir);
	errno = saved;
}

/* Hands a descriptor on, so that its variable no longer closes it. */
static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}
