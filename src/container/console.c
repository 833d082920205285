#include "container/console.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "container/terminal/readers.h"
#include "util/cleanup.h"
#include "util/clock.h"
#include "util/fail.h"
#include "util/list.h"

enum {
	READ_SIZE = 16384,
	LOOK_INTERVAL_MS = 50, /* no event tells that a program has begun to wait for input */
};

static bool is_raw_mode(const struct termios *mode)
{
	return !(mode->c_lflag & (ICANON | ECHO | ISIG | IEXTEN)) && !(mode->c_iflag & (ICRNL | IXON));
}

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

void console_hold_input(struct console *console)
{
	struct termios mode;

	console->holding_input = console->relays_stdin && tcgetattr(console->terminal, &mode) == 0 &&
				 is_line_mode(&mode) && tcgetattr(console->master, &console->first_mode) == 0;
}

void console_filter_output(struct console *console)
{
	console->filters = console->output >= 0 && isatty(console->output);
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

/* Several jails may share the terminal. One that finds it in raw mode must not restore that mode later. */
void console_take(struct console *console)
{
	struct termios mode;

	console_resize(console);
	if (!console->wants_raw || console->holding_input || !in_foreground(console) ||
	    tcgetattr(console->terminal, &mode) < 0)
		return;

	console->ignoring_input = false;
	console->raw = is_raw_mode(&mode);
	if (console->raw)
		return;
	if (!console->must_restore)
		console->cooked = mode;
	cfmakeraw(&mode);
	if (console->shared)
		mode.c_oflag = console->cooked.c_oflag;
	console->raw = tcsetattr(console->terminal, TCSANOW, &mode) == 0;
	console->must_restore = console->raw;
}

/*
 * A mode that another program has set meanwhile stays. Other jails on this terminal are in our process group, and
 * SIGWINCH makes those that still need raw mode take the terminal again.
 */
void console_give_back(struct console *console)
{
	struct termios mode;

	if (console->must_restore && tcgetattr(console->terminal, &mode) == 0 && is_raw_mode(&mode)) {
		tcsetattr(console->terminal, TCSADRAIN, &console->cooked);
		if (tcgetpgrp(console->terminal) == getpgrp())
			kill(0, SIGWINCH);
	}
	console->raw = false;
	console->must_restore = false;
}

static void stop_holding_input(struct console *console)
{
	console->holding_input = false;
	console_take(console);
}

/* A program that changes the mode wants keys, or the answer to a query that it is about to write. */
static void stop_holding_if_mode_changed(struct console *console)
{
	const struct termios *first = &console->first_mode;
	struct termios mode;

	if (console->holding_input && tcgetattr(console->master, &mode) == 0 &&
	    (mode.c_lflag != first->c_lflag || mode.c_iflag != first->c_iflag || mode.c_oflag != first->c_oflag ||
	     memcmp(mode.c_cc, first->c_cc, sizeof(mode.c_cc)) != 0))
		stop_holding_input(console);
}

static void follow_mode(struct console *console)
{
	console->wants_raw = console_follow_mode(console->master);
	if (console->wants_raw)
		console_take(console);
	else
		console_give_back(console);
}

int console_watch(const struct console *console, struct pollfd events[CONSOLE_POLL_COUNT])
{
	bool waiting = console->typed_from < console->typed_to;
	int input = console->ignoring_input ? console->input_epoll : console->input;

	events[0] = (struct pollfd){ .fd = console->master, .events = waiting ? POLLIN | POLLOUT : POLLIN };
	events[1] = (struct pollfd){ .fd = -1, .events = POLLIN };
	if (waiting || console->master < 0)
		return -1;
	if (console->holding_input)
		return LOOK_INTERVAL_MS;
	events[1].fd = input;
	return -1;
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

/* Outside raw mode the caller's terminal puts a carriage return before each newline, as the container's has done. */
static size_t drop_doubled_returns(const struct console *console, char *data, size_t size)
{
	struct termios mode;
	size_t kept = 0;

	if (console->raw || tcgetattr(console->output, &mode) < 0 || !(mode.c_oflag & OPOST) || !(mode.c_oflag & ONLCR))
		return size;
	for (size_t i = 0; i < size; i++)
		if (data[i] != '\r' || i + 1 == size || data[i + 1] != '\n')
			data[kept++] = data[i];
	return kept;
}

static bool relay_output(struct console *console)
{
	char data[READ_SIZE], filtered[ESCAPE_OUTPUT_MAX(READ_SIZE)];

	ssize_t count = read(console->master, data, sizeof(data));
	if (count <= 0)
		return false;

	size_t header = console->shared ? 1 : 0;
	if (header && (data[0] & TIOCPKT_IOCTL))
		follow_mode(console);
	stop_holding_if_mode_changed(console);

	size_t size = drop_doubled_returns(console, data + header, (size_t)count - header);
	if (console->filters)
		show(console, filtered, escape_filter(&console->filter, data + header, size, filtered));
	else
		show(console, data + header, size);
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

static int signal_of_input(const struct console *console)
{
	struct termios mode;

	if (!console->raw || tcgetattr(console->master, &mode) < 0)
		return 0;
	if (memchr(console->typed, mode.c_cc[VINTR], console->typed_to))
		return SIGINT;
	return memchr(console->typed, mode.c_cc[VQUIT], console->typed_to) ? SIGQUIT : 0;
}

static void read_input(struct console *console)
{
	ssize_t count = read(console->input, console->typed, sizeof(console->typed));

	console->typed_from = 0;
	console->typed_to = count > 0 ? (size_t)count : 0;
	console->typed_signal = signal_of_input(console);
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

/*
 * Hands over one waiting line if a program wants it, and stops holding input once a program wants more than was typed
 * ahead. An empty line stops it too, for the sake of a program whose way of waiting we do not recognise.
 */
static void look_for_reader(struct console *console)
{
	const bool is_first = !console->next_look;
	struct timespec now;
	int size = 0;

	clock_gettime(CLOCK_MONOTONIC, &now);
	if (clock_nanoseconds(now) < console->next_look)
		return;
	console->next_look = clock_nanoseconds(now) + LOOK_INTERVAL_MS * INT64_C(1000000);

	/* At the first look the workload may not have been executed yet, and so cannot be inspected. */
	if (is_first)
		return;

	bool has_line = input_is_ours(console) && poll(&(struct pollfd){ console->input, POLLIN, 0 }, 1, 0) > 0;
	bool wanted = terminal_has_reader(console->master) || (has_line && terminal_has_poller(console->master));
	ioctl(console->input, FIONREAD, &size);

	if (wanted && has_line)
		read_input(console);
	else if (wanted || (console->held_size > 0 && size == console->held_size + 1))
		stop_holding_input(console);
	console->held_size = size;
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
	stop_holding_if_mode_changed(console);
	if (console->holding_input && console->master >= 0 && console->typed_from == console->typed_to)
		look_for_reader(console);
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
