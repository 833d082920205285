/* The verbs attach and stop, which are the clients of a detached jail's terminal holder. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/pidfd.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <termios.h>

#include "cli/sandbox/running.h"
#include "cli/sandbox/verbs.h"
#include "container/status.h"
#include "container/store.h"
#include "container/terminal/escapes.h"
#include "jail/jail.h"
#include "sandbox/detached/detached.h"
#include "sandbox/detached/screen.h"
#include "sandbox/info.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"

#define DETACH_KEY_NAME "Ctrl-\\"

/* That key as a control character, in the kitty keyboard protocol, and under xterm's modifyOtherKeys. */
static const char *const detach_keys[] = { "\034", "\033[92;5u", "\033[27;5;92~" };

struct client {
	int socket;
	int input, output; /* input is -1 if nothing is passed on */
	struct escape_filter filter;
	struct screen screen;

	enum {
		CLIENT_CONNECTED,
		CLIENT_STARTED,
		CLIENT_DETACHED,
		CLIENT_REPLACED,
		CLIENT_EXITED,
		CLIENT_LOST,
	} state;
	int code;         /* for CLIENT_EXITED */
	const char *name; /* for CLIENT_STARTED */
};

static struct client *client_new(int socket, int input, int output)
{
	struct client *client = arena_new(struct client);

	client->socket = socket;
	client->input = input;
	client->output = output;
	return client;
}

/* The runtime has filtered this once. But a client joins in the middle, and the history has gaps, so we filter too. */
static void show(struct client *client, const char *data, size_t size)
{
	void *mark = arena_mark();
	char *filtered = arena_alloc(ESCAPE_OUTPUT_MAX(size));

	size = escape_filter(&client->filter, data, size, filtered);
	screen_feed(&client->screen, filtered, size);
	if (fd_write_all(client->output, filtered, size) < 0)
		client->state = CLIENT_DETACHED;
	arena_release(mark);
}

static void receive(struct client *client)
{
	struct detached_message message;
	const ssize_t size = detached_receive(client->socket, &message);

	if (size < 0) {
		client->state = CLIENT_LOST;
	} else if (message.type == DETACHED_TEXT) {
		show(client, message.data, (size_t)size);
	} else if (message.type == DETACHED_STARTED) {
		client->state = CLIENT_STARTED;
		client->name = arena_copy(message.data, (size_t)size);
	} else if (message.type == DETACHED_EXITED) {
		client->state = CLIENT_EXITED;
		client->code = (uint8_t)message.data[0];
	} else {
		client->state = CLIENT_REPLACED;
	}
}

int attach_report_start(int socket)
{
	struct client *client = client_new(socket, -1, STDERR_FILENO);

	while (client->state == CLIENT_CONNECTED)
		receive(client);
	if (client->state == CLIENT_EXITED)
		return client->code;
	if (client->state != CLIENT_STARTED)
		return fail("the terminal holder ended before the jail had started");

	puts(client->name);
	if (isatty(STDOUT_FILENO))
		notice("to see it: agent-runc sandbox attach %s", client->name);
	return 0;
}

/* A failure to send shows when the socket is next read. */
static void send_size(const struct client *client, enum detached_type type)
{
	struct winsize size = { 0 };

	ioctl(client->output, TIOCGWINSZ, &size);
	(void)detached_send(client->socket, type, &size, sizeof(size));
}

static void send_input(struct client *client)
{
	char typed[1024];

	ssize_t size = read(client->input, typed, sizeof(typed));
	if (size <= 0) {
		client->input = -1;
		return;
	}
	array_each (key, detach_keys) {
		const char *at = memmem(typed, (size_t)size, *key, strlen(*key));

		if (at) {
			size = at - typed;
			client->state = CLIENT_DETACHED;
		}
	}
	(void)detached_send(client->socket, DETACHED_TEXT, typed, (size_t)size);
}

static void take_signal(struct client *client, int signals)
{
	struct signalfd_siginfo info;

	if (read(signals, &info, sizeof(info)) == sizeof(info) && info.ssi_signo == SIGWINCH)
		send_size(client, DETACHED_SIZE);
	else
		client->state = CLIENT_DETACHED;
}

/* Input is read only while the holder has room for it, so that a long paste never keeps us from reading output. */
static void relay(struct client *client, int signals)
{
	send_size(client, DETACHED_REDRAW);
	while (client->state == CLIENT_CONNECTED) {
		const bool has_room = poll(&(struct pollfd){ client->socket, POLLOUT, 0 }, 1, 0) > 0;
		struct pollfd events[] = { { client->socket, has_room ? POLLIN : POLLIN | POLLOUT, 0 },
					   { signals, POLLIN, 0 },
					   { has_room ? client->input : -1, POLLIN, 0 } };

		if (poll(events, array_count(events), -1) < 0)
			continue;
		if (events[0].revents & ~POLLOUT)
			receive(client);
		if (events[1].revents && client->state == CLIENT_CONNECTED)
			take_signal(client, signals);
		if (events[2].revents && client->state == CLIENT_CONNECTED)
			send_input(client);
	}
}

static void leave_modes(const struct client *client)
{
	if (isatty(client->output))
		dprintf(client->output, "%s", screen_leave_modes(&client->screen));
}

int attach_catch_signals(bool resizes)
{
	static const int endings[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	sigset_t caught;

	sigemptyset(&caught);
	array_each (signal, endings)
		sigaddset(&caught, *signal);
	if (resizes)
		sigaddset(&caught, SIGWINCH);

	cleanup_fd int signals = signalfd(-1, &caught, SFD_CLOEXEC);
	if (signals < 0 || sigprocmask(SIG_BLOCK, &caught, NULL) < 0)
		return fail_errno("catch signals");
	return take_fd(&signals);
}

static int relay_in_raw_mode(struct client *client)
{
	struct termios cooked, raw;

	cleanup_fd int signals = attach_catch_signals(true);
	if (signals < 0)
		return -1;

	const bool is_terminal = tcgetattr(STDIN_FILENO, &cooked) == 0;
	if (is_terminal) {
		raw = cooked;
		cfmakeraw(&raw);
		tcsetattr(STDIN_FILENO, TCSANOW, &raw);
	}
	relay(client, signals);
	leave_modes(client);
	if (is_terminal)
		tcsetattr(STDIN_FILENO, TCSADRAIN, &cooked);
	return 0;
}

static int connect_to_holder(const struct container *container)
{
	return message_connect(store_path(container, DETACHED_SOCKET), SOCK_SEQPACKET);
}

/* Shows how a detached jail ended while nobody was attached, once. Keeps the recorded message if there is none. */
static int show_ending(const char *root, const char *name)
{
	const char *cause = arena_strdup(fail_message());
	struct detached_endings endings;

	if (detached_endings_list(root, &endings) < 0)
		return -1;
	list_each (ending, endings) {
		if (name ? !streq(ending->name, name) : !running_project_is_here(ending->project))
			continue;

		struct client *client = client_new(-1, -1, STDOUT_FILENO);
		const char *output = ending->output ?: "";

		show(client, output, strlen(output));
		leave_modes(client);
		notice("sandbox %s has exited with status %d", ending->name, ending->code);
		if (client->state == CLIENT_CONNECTED)
			detached_ending_forget(root, ending->name);
		return ending->code;
	}
	return fail("%s", cause);
}

int sandbox_attach(const struct call *call, const char *name, struct strings rest)
{
	struct running running;

	(void)rest;
	int found = running_find(call->globals.root, name, &running);
	if (found < 0)
		return -1;
	if (!found)
		return show_ending(call->globals.root, name);
	if (!running.detached)
		return fail("sandbox %s was not started with --detach; for a shell in it, run: agent-jail --name %s",
			    running.name, running.name);

	cleanup_fd int socket = connect_to_holder(&(struct container){ .root = running.root, .id = running.id });
	if (socket < 0)
		return fail_errno("reach the terminal of sandbox %s", running.name);

	struct client *client = client_new(socket, STDIN_FILENO, STDOUT_FILENO);
	notice("attached to %s; " DETACH_KEY_NAME " detaches", running.name);
	if (relay_in_raw_mode(client) < 0)
		return -1;
	if (client->state == CLIENT_EXITED)
		return client->code;

	/* The cursor may be in the middle of what the program has drawn, so the rest of the screen is erased. */
	fputs(isatty(STDERR_FILENO) ? "\n\033[J" : "\n", stderr);
	if (client->state == CLIENT_LOST)
		return fail("lost the terminal of sandbox %s; attach again if it is still running", running.name);
	notice("%s; sandbox %s keeps running",
	       client->state == CLIENT_REPLACED ? "another terminal has attached" : "detached", running.name);
	return 0;
}

/* Shows a holder's output, if there is a holder, until the process has ended. Returns false if it takes too long. */
static bool wait_for_end(struct client *client, int pidfd)
{
	cleanup_fd int timer =
		clock_timer(CLOCK_MONOTONIC, (struct timespec){ END_SECONDS_MAX, 0 }, (struct timespec){ 0 });

	while (true) {
		struct pollfd events[] = { { pidfd, POLLIN, 0 },
					   { timer, POLLIN, 0 },
					   { client->state == CLIENT_CONNECTED ? client->socket : -1, POLLIN, 0 } };

		if (poll(events, array_count(events), -1) < 0 || events[1].revents)
			return false;
		if (events[0].revents)
			return true;
		receive(client);
	}
}

/* A shell on a terminal ignores SIGTERM, so a sandbox with a terminal gets the signal that closing it would send. */
int sandbox_stop(const struct call *call, const char *name, struct strings rest)
{
	struct container container;

	(void)rest;
	if (running_open(call->globals.root, name, &container) < 0)
		return -1;

	const pid_t runtime_pid = jail_runtime_pid(container.id);
	cleanup_fd int runtime = runtime_pid ? pidfd_open(runtime_pid, 0) : -1;
	cleanup_fd int socket = connect_to_holder(&container);
	cleanup_fd int init = status_open_init(&container);
	struct client *client = client_new(socket, -1, STDERR_FILENO);

	if (init < 0 || container_kill(&container, container.config->process->terminal ? SIGHUP : SIGTERM, false) < 0)
		return -1;
	if (!wait_for_end(client, init)) {
		warning("sandbox %s did not end within %d seconds, so it is killed", info_name(&container),
			END_SECONDS_MAX);
		(void)container_kill(&container, SIGKILL, false);
	}

	/* A jail's runtime still has to report and clean up. */
	if (!wait_for_end(client, runtime >= 0 ? runtime : init))
		return fail("sandbox %s has still not ended; see \"agent-runc sandbox list\"", info_name(&container));
	while (socket >= 0 && client->state == CLIENT_CONNECTED)
		receive(client);
	if (socket >= 0)
		leave_modes(client);
	return 0;
}
