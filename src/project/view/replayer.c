#include "project/view/replayer.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "project/real.h"
#include "project/view/confine.h"
#include "project/view/replay.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/file.h"
#include "util/path.h"

static int create(int directory, const char *name, mode_t type)
{
	if (S_ISDIR(type))
		return mkdirat(directory, name, 0700);
	if (S_ISLNK(type))
		return symlinkat(".", directory, name);
	return mknodat(directory, name, type | 0600, 0);
}

static int list(int directory, const char *name)
{
	cleanup_fd int fd = file_open_resolved(directory, *name ? name : ".", O_RDONLY | O_DIRECTORY,
					       RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV);
	struct strings names;

	if (fd < 0)
		return -1;
	return dir_list(fd, ".", &names);
}

/* The server changes nothing for these calls, so their arguments only choose the event. */
static int take_step(int directory, const char *name, enum replay_step step, mode_t type)
{
	const struct timespec only_mtime[] = { { .tv_nsec = UTIME_OMIT }, { .tv_nsec = UTIME_NOW } };

	switch (step) {
	case REPLAY_DELETE:
		return unlinkat(directory, name, S_ISDIR(type) ? AT_REMOVEDIR : 0);
	case REPLAY_CREATE:
	case REPLAY_LOOK:
		return create(directory, name, type);
	case REPLAY_MODIFY:
		return utimensat(directory, name, only_mtime, AT_SYMLINK_NOFOLLOW);
	case REPLAY_ATTRIBUTES:
		return utimensat(directory, name, NULL, AT_SYMLINK_NOFOLLOW);
	case REPLAY_CLOSE:
		return close(file_open_resolved(directory, name, O_WRONLY | O_NONBLOCK,
						RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV));
	case REPLAY_DROP:
		return close(file_open_resolved(directory, name, O_RDONLY | O_NONBLOCK,
						RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV));
	case REPLAY_LIST:
		return list(directory, name);
	}
	return -1;
}

/* The mount is attached in the sandbox by now, so the path must enter no other mount there. */
static void replay(int mount, const struct replay_message *message)
{
	const char *parent = real_parent(message->path);
	cleanup_fd int directory = file_open_resolved(mount, *parent ? parent : ".", O_PATH | O_DIRECTORY,
						      RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS | RESOLVE_NO_XDEV);
	const char *name = path_name(message->path);

	/* utimensat would reach into a mount that lies on the name itself. */
	if (message->step & (REPLAY_MODIFY | REPLAY_ATTRIBUTES)) {
		cleanup_fd int file = file_open_resolved(directory, name, O_PATH | O_NOFOLLOW, RESOLVE_NO_XDEV);

		if (file < 0)
			return;
	}
	/* A step fails if the file has changed again, and then another is on its way. */
	if (directory >= 0)
		(void)take_step(directory, name, message->step, message->type);
}

void replayer_run(int socket, int mount)
{
	struct replay_message message = { 0 };

	for (bool confined = false; recv(socket, &message, sizeof(message) - 1, 0) > 0; confined = true) {
		void *mark = arena_mark();

		/* Most short runs replay nothing, and so do not pay for this. */
		if (!confined && confine_files_and_calls((struct strings){ 0 }, strings_of(confine_path_of(mount))) < 0)
			break;
		replay(mount, &message);
		arena_release(mark);
		if (send(socket, "", 1, MSG_NOSIGNAL) < 0)
			break;
	}
	_exit(EXIT_SUCCESS);
}
