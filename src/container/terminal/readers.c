#include "container/terminal/readers.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <termios.h>

#include "linux/procfs.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/file.h"
#include "util/text.h"

/* Newer architectures have only the later form of each call. */
#ifndef SYS_select
#define SYS_select SYS_pselect6
#endif
#ifndef SYS_poll
#define SYS_poll SYS_ppoll
#endif

enum {
	PROC_FILE_SIZE_MAX = 1 << 20,
	POLLED_MAX = 1024
};

struct search {
	struct stat terminal;
	pid_t pid;
};

static int open_peer(int master)
{
	return ioctl(master, TIOCGPTPEER, O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
}

/* A blocked reader holds the terminal's read lock, which makes a non-blocking read fail even if it asks for nothing. */
bool terminal_has_reader(int master)
{
	cleanup_fd int peer = open_peer(master);
	char nothing;

	return peer < 0 ? errno != EIO : read(peer, &nothing, 0) < 0 && errno == EAGAIN;
}

/* The link is read and not followed, since a file on a file system that hangs would stop us. */
static bool is_terminal(const struct search *search, long fd)
{
	char target[32] = "";

	if (readlinkat(procfs(), arena_printf("%d/fd/%ld", search->pid, fd), target, sizeof(target) - 1) < 0)
		return errno != ENOENT;
	return streq(target, "/dev/tty") || streq(target, arena_printf("/dev/pts/%u", minor(search->terminal.st_rdev)));
}

static bool read_memory(const struct search *search, unsigned long address, void *data, size_t size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the address is the other process's. */
	struct iovec theirs = { (void *)address, size }, ours = { data, size };

	return process_vm_readv(search->pid, &ours, 1, &theirs, 1, 0) == (ssize_t)size;
}

static bool polls_terminal(const struct search *search, unsigned long address, size_t count)
{
	struct pollfd polled[POLLED_MAX];

	if (count > POLLED_MAX || !read_memory(search, address, polled, count * sizeof(*polled)))
		return true;
	for (size_t i = 0; i < count; i++)
		if ((polled[i].events & POLLIN) && is_terminal(search, polled[i].fd))
			return true;
	return false;
}

static bool selects_terminal(const struct search *search, size_t count, unsigned long address)
{
	fd_set readable = { 0 };

	if (!address)
		return false;
	if (count > FD_SETSIZE || !read_memory(search, address, &readable, howmany(count, NFDBITS) * sizeof(fd_mask)))
		return true;
	for (int fd = 0; fd < (int)count; fd++)
		if (FD_ISSET(fd, &readable) && is_terminal(search, fd))
			return true;
	return false;
}

/* The file "syscall" has the number and the arguments of the call in which a thread is blocked. */
static bool thread_waits(const struct search *search, const char *thread)
{
	struct bytes text;
	char *rest;

	if (file_read(procfs(), arena_printf("%d/task/%s/syscall", search->pid, thread), PROC_FILE_SIZE_MAX, &text) < 0)
		return errno != ENOENT && errno != ESRCH;

	long call = strtol(text.data, &rest, 10);
	unsigned long first = strtoul(rest, &rest, 16), second = strtoul(rest, &rest, 16);
	if (call == SYS_poll || call == SYS_ppoll)
		return polls_terminal(search, first, second);
	return (call == SYS_select || call == SYS_pselect6) && selects_terminal(search, first, second);
}

/* The fdinfo of an epoll descriptor has a line "tfd: FD events: MASK ..." for each descriptor that it watches. */
static bool epoll_watches(const struct search *search, const char *fd)
{
	struct bytes text;
	char *rest;

	if (file_read(procfs(), arena_printf("%d/fdinfo/%s", search->pid, fd), PROC_FILE_SIZE_MAX, &text) < 0)
		return false;
	for (const char *line = strstr(text.data, "tfd:"); line; line = strstr(rest, "tfd:")) {
		long watched = strtol(line + strlen("tfd:"), &rest, 10);

		if ((strtoul(text_after(rest, " events:") ?: "1", NULL, 16) & POLLIN) && is_terminal(search, watched))
			return true;
	}
	return false;
}

static bool process_waits(const struct search *search)
{
	struct strings threads = { 0 }, fds = { 0 };

	(void)dir_list(procfs(), arena_printf("%d/task", search->pid), &threads);
	list_each (thread, threads)
		if (thread_waits(search, *thread))
			return true;

	(void)dir_list(procfs(), arena_printf("%d/fdinfo", search->pid), &fds);
	list_each (fd, fds)
		if (epoll_watches(search, *fd))
			return true;
	return false;
}

/* A process that is exiting cannot be inspected either, but reads no input. Its command line is empty. */
static bool is_exiting(pid_t pid)
{
	cleanup_fd int command_line = openat(procfs(), arena_printf("%d/cmdline", pid), O_RDONLY | O_CLOEXEC);
	char first;

	return command_line < 0 || read(command_line, &first, 1) <= 0;
}

static bool group_waits(struct search *search, pid_t group)
{
	struct strings names;
	uint64_t pid;

	if (dir_list(procfs(), ".", &names) < 0)
		return true;
	list_each (name, names) {
		if (!text_to_number(*name, INT32_MAX, &pid) || getpgid((pid_t)pid) != group)
			continue;
		search->pid = (pid_t)pid;
		if (process_waits(search) && !is_exiting(search->pid))
			return true;
	}
	return false;
}

bool terminal_has_poller(int master)
{
	cleanup_fd int peer = open_peer(master);
	pid_t group = tcgetpgrp(master);
	struct search search;

	/* The terminal has no foreground job once its session has ended. */
	if (peer < 0 || group <= 0 || fstat(peer, &search.terminal) < 0)
		return false;

	void *mark = arena_mark();
	bool waits = group_waits(&search, group);
	arena_release(mark);
	return waits;
}
