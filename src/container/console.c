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

/* A terminal that is not our controlling one has no background. */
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
	return tcsetattr(master, TCSANOW, &mode) < 0 ? -1 : ioctl(master, TIOCPKT, &(int){ 1 });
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

/* The erase key and the like. In the background we would see the mode of the shell's line editor. */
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

	*console = (struct console){ .master = master, .input = -1, .output = -1, .knocks = -1 };
	if (master < 0)
		return 0;

	array_each (stream, by_preference)
		if (console->output < 0 && !(kept_streams & 1U << *stream))
			console->output = *stream;
	console->takes_lines = !(kept_streams & 1U << STDIN_FILENO);
	console->input = console->terminal = console->takes_lines ? STDIN_FILENO : console->output;
	console->shared = !console->takes_lines || console->output != STDOUT_FILENO;
	console->wants_keys = !console->shared;

	copy_mode(console);
	if (fcntl(master, F_SETFL, O_NONBLOCK) < 0 || (console->shared && console_start_sharing(master) < 0))
		return fail_errno("prepare the container's terminal");
	return 0;
}

void console_resize(const struct console *console)
{
	struct winsize size;

	if (console->master >= 0 &&
	    (ioctl(console->output, TIOCGWINSZ, &size) == 0 || ioctl(console->input, TIOCGWINSZ, &size) == 0) &&
	    size.ws_col > 0)
		ioctl(console->master, TIOCSWINSZ, &size);
}

void console_take(struct console *console)
{
	console_resize(console);
	if (console->raw || !console->wants_keys || !in_foreground(console) ||
	    tcgetattr(console->terminal, &console->cooked) < 0)
		return;

	struct termios raw = console->cooked;
	cfmakeraw(&raw);
	if (console->shared)
		raw.c_oflag = console->cooked.c_oflag;
	console->raw = tcsetattr(console->terminal, TCSANOW, &raw) == 0;
	console->deaf = false;
}

void console_give_back(struct console *console)
{
	if (console->raw)
		tcsetattr(console->terminal, TCSADRAIN, &console->cooked);
	console->raw = false;
}

static void follow_mode(struct console *console)
{
	console->wants_keys = console_follow_mode(console->master);
	if (console->wants_keys)
		console_take(console);
	else
		console_give_back(console);
}

void console_watch(const struct console *console, struct pollfd events[CONSOLE_POLL_COUNT])
{
	bool waiting = console->typed_from < console->typed_to;
	int input = console->deaf ? console->knocks : console->input;

	events[0] = (struct pollfd){ .fd = console->master, .events = waiting ? POLLIN | POLLOUT : POLLIN };
	events[1] = (struct pollfd){ .fd = waiting || console->master < 0 ? -1 : input, .events = POLLIN };
}

/* The caller's stream may have been left non-blocking by whoever shares it. */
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
			/* Nobody is looking any more, which to the container is a hang-up. */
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

/* A pager at the other end of a pipe has left line mode, and a password prompt has turned echo off. */
static bool input_is_ours(const struct console *console)
{
	struct termios mode;

	if (console->raw || tcgetattr(console->terminal, &mode) < 0)
		return true;
	return in_foreground(console) && (!console->shared || (console->takes_lines && is_line_mode(&mode)));
}

/* Input that we leave unread would wake poll for ever. An edge-triggered epoll tells of new input only. */
static void ignore_input(struct console *console)
{
	if (console->knocks < 0) {
		console->knocks = epoll_create1(EPOLL_CLOEXEC);
		epoll_ctl(console->knocks, EPOLL_CTL_ADD, console->input,
			  &(struct epoll_event){ .events = EPOLLIN | EPOLLET });
	}
	console->deaf = true;
}

/* Ctrl-D, which the caller's terminal has made an empty read. */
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

/* A shell that brings a running job to the foreground sends it no signal, so we look at each input. */
static void meet_input(struct console *console)
{
	if (console->deaf) {
		epoll_wait(console->knocks, &(struct epoll_event){ 0 }, 1, 0);
		console->deaf = false;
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
	/* On a hang-up with nothing to read, no process has the terminal open. Closing ours would signal them. */
	if ((events[0].revents & ~POLLOUT) && !relay_output(console) && (events[0].revents & POLLHUP))
		console->master = -1;

	if (events[1].revents)
		meet_input(console);
	if (console->master >= 0 && console->typed_from < console->typed_to)
		pass_input(console);
}

void console_drain(struct console *console)
{
	/* More than a terminal holds, yet an end for a process that outlives an exec and keeps writing. */
	enum {
		READS_MAX = 256
	};

	for (int reads = 0; reads < READS_MAX && console->master >= 0 && relay_output(console); reads++)
		continue;
}
