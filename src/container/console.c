#include "container/console.h"

#include <fcntl.h>
#include <sys/ioctl.h>

#include "util/cleanup.h"
#include "util/fail.h"

int console_open(struct console *console, int master, unsigned kept_streams)
{
	bool relays_stdout = !(kept_streams & 1U << STDOUT_FILENO),
	     relays_stderr = !(kept_streams & 1U << STDERR_FILENO);

	*console = (struct console){
		.master = master,
		.input = master < 0 || (kept_streams & 1U << STDIN_FILENO) ? -1 : STDIN_FILENO,
		.output = relays_stdout   ? STDOUT_FILENO
			  : relays_stderr ? STDERR_FILENO
					  : STDIN_FILENO,
	};
	if (master >= 0 && fcntl(master, F_SETFL, O_NONBLOCK) < 0)
		return fail_errno("prepare the container's terminal");
	return 0;
}

void console_resize(const struct console *console)
{
	struct winsize size;

	if (console->master >= 0 &&
	    (ioctl(console->output, TIOCGWINSZ, &size) == 0 ||
	     ioctl(console->input, TIOCGWINSZ, &size) == 0) &&
	    size.ws_col > 0)
		ioctl(console->master, TIOCSWINSZ, &size);
}

void console_take(struct console *console)
{
	console_resize(console);
	if (console->raw || tcgetattr(console->input, &console->cooked) < 0)
		return;

	struct termios raw = console->cooked;
	cfmakeraw(&raw);
	console->raw = tcsetattr(console->input, TCSANOW, &raw) == 0;
}

void console_give_back(struct console *console)
{
	if (console->raw)
		tcsetattr(STDIN_FILENO, TCSADRAIN, &console->cooked);
	console->raw = false;
}

void console_watch(const struct console *console, struct pollfd events[CONSOLE_POLL_COUNT])
{
	bool waiting = console->typed_from < console->typed_to;

	events[0] = (struct pollfd){ .fd = console->master, .events = waiting ? POLLIN | POLLOUT : POLLIN };
	events[1] = (struct pollfd){ .fd = waiting || console->master < 0 ? -1 : console->input,
				     .events = POLLIN };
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
	if (count > 0)
		show(console, data, (size_t)count);
	return count > 0;
}

static void read_input(struct console *console)
{
	ssize_t count = read(console->input, console->typed, sizeof(console->typed));

	console->typed_from = 0;
	console->typed_to = count > 0 ? (size_t)count : 0;
	if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR))
		console->input = -1;
}

static void pass_input(struct console *console)
{
	ssize_t count = write(console->master, console->typed + console->typed_from,
			      console->typed_to - console->typed_from);

	if (count >= 0)
		console->typed_from += (size_t)count;
	else if (errno != EAGAIN)
		console->typed_from = console->typed_to;
}

void console_relay(struct console *console, const struct pollfd events[CONSOLE_POLL_COUNT])
{
	/* On a hang-up with nothing to read, no process has the terminal open. Closing ours would signal
	 * them. */
	if ((events[0].revents & ~POLLOUT) && !relay_output(console) && (events[0].revents & POLLHUP))
		console->master = -1;

	if (events[1].revents)
		read_input(console);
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
