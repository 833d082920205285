#include "vm/supervisor_streams.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/fail.h"
#include "util/list.h"

static bool is_terminal(const struct link_start *start, int stream)
{
	return start->terminal_streams & 1U << stream;
}

static bool error_goes_with_output(void)
{
	struct stat output, error;

	return fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &error) == 0 &&
	       output.st_dev == error.st_dev && output.st_ino == error.st_ino;
}

static void set_mode(struct supervisor_streams *streams, bool raw, tcflag_t kept)
{
	struct termios mode = streams->start.mode;

	if (raw)
		cfmakeraw(&mode);
	mode.c_lflag |= kept;
	mode.c_oflag &= ~(tcflag_t)OPOST;
	tcsetattr(streams->terminal, TCSANOW, &mode);
	streams->raw = raw;
}

void supervisor_streams_set_raw(struct supervisor_streams *streams, bool raw)
{
	set_mode(streams, raw, 0);
}

int supervisor_streams_open(struct supervisor_streams *streams)
{
	struct link_start *start = &streams->start;

	*streams = (struct supervisor_streams){ .terminal = -1, .start.joins_error = error_goes_with_output() };
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		if (isatty(stream))
			start->terminal_streams |= 1U << stream;
	if (!start->terminal_streams)
		return 0;

	streams->terminal = open("/dev/tty", O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (streams->terminal < 0 || tcgetattr(streams->terminal, &start->mode) < 0)
		return fail_errno("open the jail's terminal");
	start->shares_terminal = !is_terminal(start, STDIN_FILENO) || !is_terminal(start, STDOUT_FILENO);
	set_mode(streams, !start->shares_terminal, ISIG);
	return 0;
}

/* The caller shares the stream, so it must stay blocking. PIPE_BUF bytes always fit once poll reports it writable. */
static ssize_t write_without_blocking(int fd, const void *data, size_t size)
{
	return write(fd, data, size < PIPE_BUF ? size : PIPE_BUF);
}

/* In line mode Ctrl-D is an empty read, which this turns back into the key. After a hang-up tcgetattr fails instead. */
static ssize_t read_keys(int terminal, void *data, size_t size)
{
	ssize_t count = read(terminal, data, size);
	struct termios mode;

	if (count != 0 || tcgetattr(terminal, &mode) < 0)
		return count;
	*(cc_t *)data = mode.c_cc[VEOF];
	return 1;
}

void supervisor_streams_start(struct supervisor_streams *streams, struct link *link)
{
	struct link_start *start = &streams->start;

	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		if (!is_terminal(start, stream))
			link_attach(link, (enum link_stream_id)stream, fcntl(stream, F_DUPFD_CLOEXEC, 0),
				    stream == STDIN_FILENO)
				->write = write_without_blocking;

	if (streams->terminal >= 0) {
		supervisor_streams_set_raw(streams, streams->raw);
		ioctl(streams->terminal, TIOCGWINSZ, &start->size);
		link_attach(link, LINK_KEYS, fcntl(streams->terminal, F_DUPFD_CLOEXEC, 0), true)->read = read_keys;
		link_attach(link, LINK_SCREEN, fcntl(streams->terminal, F_DUPFD_CLOEXEC, 0), false);
	}
	clock_gettime(CLOCK_REALTIME, &start->now);
	link_send(link, LINK_START, 0, start, sizeof(*start));
}

void supervisor_streams_resize(const struct supervisor_streams *streams, const struct link *link)
{
	struct winsize size;

	if (ioctl(streams->terminal, TIOCGWINSZ, &size) == 0)
		link_send(link, LINK_RESIZE, 0, &size, sizeof(size));
}

int supervisor_streams_check(const struct link *link)
{
	static const char *const tasks[] = { "read the input", "write the output", "write the errors" };

	/* EBADF: nohup leaves the input open for writing only. */
	for (size_t id = 0; id < array_count(tasks); id++) {
		errno = link->streams[id].error;
		if (errno && errno != EPIPE && errno != ECONNRESET && (errno != EBADF || id != LINK_INPUT))
			return fail_errno("%s of the command", tasks[id]);
	}
	return 0;
}
