#include "container/console.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "util/cleanup.h"
#include "util/fail.h"
#include "util/list.h"

static bool is_line_mode(const struct termios *mode)
{
	return (mode->c_lflag & ICANON) && (mode->c_lflag & ECHO);
}

/* Job control does not apply to a terminal that is not our controlling terminal. */
static bool in_foreground(const struct console *console)
{
	pid_t group = tcgetpgrp(console->terminal);

	return group <= 0 || group == getpgrp();
}

/*
 * With EXTPROC the container's terminal leaves editing and echo to the caller's, and in packet mode it
 * tells us when a program changes its mode.
 */
int console_start_sharing(int master)
{
	struct termios mode;

	if (tcgetattr(master, &mode) < 0)
		return -1;
	mode.c_lflag |= EXTPROC;
	if (tcsetattr(master, TCSANOW, &mode) < 0)
		return -1;
	return ioctl(master, TIOCPKT, &(int){ 1 });
}

void console_stop_editing(int master, struct termios *mode)
{
	if (mode->c_lflag & EXTPROC) {
		mode->c_lflag &= ~(tcflag_t)EXTPROC;
		tcsetattr(master, TCSANOW, mode);
	}
}

bool console_follow_mode(int master)
{
	struct termios mode;

	if (tcgetattr(master, &mode) < 0 || is_line_mode(&mode))
		return false;
	console_stop_editing(master, &mode);
	return true;
}

/*
 * Copies settings such as the erase key. In the background the mode is that of the shell's line editor, and is skipped.
 */
static void copy_mode(const struct console *console)
{
	struct termios mode;

	if (tcgetattr(console->terminal, &mode) == 0 && is_line_mode(&mode))
		tcsetattr(console->master, TCSANOW, &mode);

	/* A file or a pipe gets lines as they were written, with no carriage returns added. */
	if (!isatty(console->output) && tcgetattr(console->master, &mode) == 0) {
		mode.c_oflag &= ~(tcflag_t)ONLCR;
		tcsetattr(console->master, TCSANOW, &mode);
	}
}

int console_open(struct console *console, int master, unsigned kept_streams)
{
	static const int by_preference[] = { STDOUT_FILENO, STDERR_FILENO, STDIN_FILENO };

	*console = (struct console){ .master = master, .input = -1, .output = -1, .input_epoll = -1 };
	if (master < 0)
		return 0;

	array_each (stream, by_preference)
		if (console->output < 0 && !(kept_streams & 1U << *stream))
			console->output = *stream;
	console->relays_stdin = !(kept_streams & 1U << STDIN_FILENO);
	console->input = console->terminal = console->relays_stdin ? STDIN_FILENO : console->output;
	console->shared = !console->relays_stdin || console->output != STDOUT_FILENO;
	console->wants_raw = !console->shared;

	copy_mode(console);
	if (fcntl(master, F_SETFL, O_NONBLOCK) < 0 || (console->shared && console_start_sharing(master) < 0))
		return fail_errno("prepare the container's terminal");
	return 0;
}

void console_resize(const struct console *console)
{
	struct winsize size;

	if (console->master < 0)
		return;
	if (ioctl(console->output, TIOCGWINSZ, &size) < 0 && ioctl(console->input, TIOCGWINSZ, &size) < 0)
		return;
	if (size.ws_col > 0)
		ioctl(console->master, TIOCSWINSZ, &size);
}

void console_take(struct console *console)
{
	console_resize(console);
	if (console->raw || !console->wants_raw || !in_foreground(console) ||
	    tcgetattr(console->terminal, &console->cooked) < 0)
		return;

	struct termios raw = console->cooked;
	cfmakeraw(&raw);
	if (console->shared)
		raw.c_oflag = console->cooked.c_oflag;
	console->raw = tcsetattr(console->terminal, TCSANOW, &raw) == 0;
	console->ignoring_input = false;
}

void console_give_back(struct console *console)
{
	if (console->raw)
		tcsetattr(console->terminal, TCSADRAIN, &console->cooked);
	console->raw = false;
}

static void follow_mode(struct console *console)
{
	console->wants_raw = console_follow_mode(console->master);
	if (console->wants_raw)
		console_take(console);
	else
		console_give_back(console);
}

void console_watch(const struct console *console, struct pollfd events[CONSOLE_POLL_COUNT])
{
	bool waiting = console->typed_from < console->typed_to;
	int input = console->ignoring_input ? console->input_epoll : console->input;

	events[0] = (struct pollfd){ .fd = console->master, .events = waiting ? POLLIN | POLLOUT : POLLIN };
	events[1] = (struct pollfd){ .fd = waiting || console->master < 0 ? -1 : input, .events = POLLIN };
}

/* Another process that shares the caller's stream may have made it non-blocking. */
static void show(struct console *console, const char *data, size_t size)
{
	while (size > 0 && console->output >= 0) {
		ssize_t count = write(console->output, data, size);

		if (count >= 0) {
			data += count;
			size -= (size_t)count;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ .fd = console->output, .events = POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			/* The reader has gone. Closing the master gives the container a hang-up. */
			console->output = -1;
			close_fd(&console->master);
		}
	}
}

static bool relay_output(struct console *console)
{
	char data[16384];

	ssize_t count = read(console->master, data, sizeof(data));
	if (count <= 0)
		return false;

	size_t header = console->shared ? 1 : 0;
	if (header && (data[0] & TIOCPKT_IOCTL))
		follow_mode(console);
	show(console, data + header, (size_t)count - header);
	return true;
}

/*
 * Input belongs to another program if the terminal is out of line mode (a pager) or has echo off (a password prompt).
 */
static bool input_is_ours(const struct console *console)
{
	struct termios mode;

	if (console->raw || tcgetattr(console->terminal, &mode) < 0)
		return true;
	return in_foreground(console) && (!console->shared || (console->relays_stdin && is_line_mode(&mode)));
}

/* Unread input would wake poll for ever, so an edge-triggered epoll is polled instead, which reports only new input. */
static void ignore_input(struct console *console)
{
	if (console->input_epoll < 0) {
		console->input_epoll = epoll_create1(EPOLL_CLOEXEC);
		epoll_ctl(console->input_epoll, EPOLL_CTL_ADD, console->input,
			  &(struct epoll_event){ .events = EPOLLIN | EPOLLET });
	}
	console->ignoring_input = true;
}

/* Passes on Ctrl-D, which the caller's terminal has turned into an empty read. */
static void type_end_of_file(struct console *console)
{
	struct termios mode;

	if (tcgetattr(console->master, &mode) < 0)
		return;
	console_stop_editing(console->master, &mode);
	console->typed[console->typed_to++] = (char)mode.c_cc[VEOF];
}

static void read_input(struct console *console)
{
	ssize_t count = read(console->input, console->typed, sizeof(console->typed));

	console->typed_from = 0;
	console->typed_to = count > 0 ? (size_t)count : 0;
	if (count == 0 && isatty(console->input))
		type_end_of_file(console);
	else if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
		console->input = -1;
}

/* A shell sends no signal when it brings a running job to the foreground, so each input checks for that. */
static void handle_input(struct console *console)
{
	if (console->ignoring_input) {
		epoll_wait(console->input_epoll, &(struct epoll_event){ 0 }, 1, 0);
		console->ignoring_input = false;
		return;
	}

	if (!console->raw)
		console_take(console);
	if (input_is_ours(console))
		read_input(console);
	else
		ignore_input(console);
}

static void pass_input(struct console *console)
{
	ssize_t count =
		write(console->master, console->typed + console->typed_from, console->typed_to - console->typed_from);

	if (count >= 0)
		console->typed_from += (size_t)count;
	else if (errno != EAGAIN)
		console->typed_from = console->typed_to;
}

void console_relay(struct console *console, const struct pollfd events[CONSOLE_POLL_COUNT])
{
	/*
	 * A hang-up with nothing to read means that no process has the terminal open. The master stays open, since
	 * closing it would send SIGHUP.
	 */
	if ((events[0].revents & ~POLLOUT) && !relay_output(console) && (events[0].revents & POLLHUP))
		console->master = -1;

	if (events[1].revents)
		handle_input(console);
	if (console->master >= 0 && console->typed_from < console->typed_to)
		pass_input(console);
}

void console_drain(struct console *console)
{
	/* This reads more than a terminal can hold, but stops if a process that outlives an exec keeps writing. */
	enum {
		READS_MAX = 256
	};

	for (int reads = 0; reads < READS_MAX && console->master >= 0 && relay_output(console); reads++)
		continue;
}
