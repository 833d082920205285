#include "linux/terminal.h"

#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>

#include "linux/mount/call.h"

static int open_master(int root)
{
	struct statfs status;

	cleanup_fd int pts = root_path_open(root, "/dev/pts", O_PATH | O_DIRECTORY);
	if (pts < 0 || fstatfs(pts, &status) < 0 || status.f_type != DEVPTS_SUPER_MAGIC)
		return fail("a terminal needs a devpts mounted at /dev/pts");

	int master = file_open_resolved(pts, "ptmx", O_RDWR | O_NOCTTY, RESOLVE_NO_XDEV | RESOLVE_NO_SYMLINKS);
	return master < 0 ? fail_errno("open /dev/pts/ptmx") : master;
}

int terminal_open(int root, const struct oci_process *process, int *peer)
{
	cleanup_fd int master = open_master(root);
	if (master < 0)
		return -1;

	if (unlockpt(master) < 0)
		return fail_errno("unlock a terminal");
	*peer = ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
	if (*peer < 0 || fchown(*peer, process->user.uid, (gid_t)-1) < 0)
		return fail_errno("open a terminal for user %u", process->user.uid);

	if (process->console_size) {
		struct winsize size = {
			.ws_row = (unsigned short)process->console_size->height,
			.ws_col = (unsigned short)process->console_size->width,
		};
		if (ioctl(master, TIOCSWINSZ, &size) < 0)
			return fail_errno("set the terminal's size");
	}
	return take_fd(&master);
}

int terminal_bind_console(const struct root *root, int peer)
{
	cleanup_fd int dev = root_path_create_parent(root, "/dev/console");
	if (dev < 0)
		return -1;
	if (mknodat(dev, "console", S_IFREG, 0) < 0 && errno != EEXIST)
		return fail_errno("create /dev/console");

	/* A link at /dev/console is covered and not followed, since it could lead to a file in /proc. */
	cleanup_fd int target = openat(dev, "console", O_PATH | O_NOFOLLOW | O_CLOEXEC);
	cleanup_fd int mount = target < 0 ? -1 : mount_clone(peer, false);
	if (mount < 0 || mount_attach(mount, target) < 0)
		return fail_errno("bind /dev/console");
	return 0;
}

int terminal_attach(int peer, unsigned streams)
{
	if (ioctl(peer, TIOCSCTTY, 0) < 0)
		return fail_errno("set the controlling terminal");

	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		if ((streams & 1U << stream) && dup2(peer, stream) < 0)
			return fail_errno("attach the terminal");
	return 0;
}
