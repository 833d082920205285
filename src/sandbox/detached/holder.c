/* The terminal holder of a detached jail. */
#include "sandbox/detached/detached.h"

#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <utmp.h>

#include "container/store.h"
#include "libocispec/table.h"
#include "sandbox/detached/screen.h"
#include "sandbox/features.h"
#include "util/arena.h"
#include "util/child.h"
#include "util/cleanup.h"
#include "util/clock.h"
#include "util/look.h"
#include "util/message.h"
#include "util/path.h"
#include "util/program.h"

#define ENDINGS "@ended"
#define HEADER_SIZE offsetof(struct detached_message, data)

enum {
	/* A command that ends within this time, such as a misspelled one, is reported by the command that started it.
	 */
	START_MILLISECONDS = 200,

	/* Many programs redraw only if the size has changed, so at an attach they get another size for this long. */
	REDRAW_MILLISECONDS = 200,

	/* A client that reads nothing for this long is dropped, so that a dead connection does not stop the program. */
	CLIENT_SECONDS = 10,
};

struct holder {
	const char *root;
	pid_t pid; /* of the runtime */
	int master, runtime, announcement, listener, client, timer;
	bool starting; /* the client is the command that started the jail */
	struct winsize size;
	struct detached_ending ending;
	struct screen screen;

	/* Input that the jail has not yet taken. */
	struct detached_message typed;
	size_t typed_from, typed_to;
};

static const struct json_field ending_fields[] = {
	JSON_FIELD(detached_ending, format, "format"),
	JSON_FIELD(detached_ending, name, "name", .required = true),
	JSON_FIELD(detached_ending, project, "project", .required = true),
	JSON_FIELD(detached_ending, code, "code"),
	JSON_FIELD(detached_ending, output, "output"),
};
static const struct json_type ending_json = JSON_OBJECT(detached_ending, ending_fields);
static const struct record_type ending_type = { &ending_json, 1, JSON_COMPACT, "remove that file" };

/* In the runtime of a detached jail, its socket to the holder. */
static int to_holder = -1;

int detached_send(int socket, enum detached_type type, const void *data, size_t size)
{
	struct detached_message message = { .type = type };
	size_t sent = 0;

	do {
		size_t part = MIN(size - sent, sizeof(message.data));

		memcpy(message.data, (const char *)data + sent, part);
		if (message_send(socket, &message, HEADER_SIZE + part, -1) < 0)
			return -1;
		sent += part;
	} while (sent < size);
	return 0;
}

ssize_t detached_receive(int socket, struct detached_message *message)
{
	ssize_t size = TEMP_FAILURE_RETRY(recv(socket, message, sizeof(*message), 0));

	/* A peer that closes with unread input causes this error once, and its last messages still follow. */
	if (size < 0 && errno == ECONNRESET)
		size = TEMP_FAILURE_RETRY(recv(socket, message, sizeof(*message), 0));
	return size < (ssize_t)HEADER_SIZE ? -1 : size - (ssize_t)HEADER_SIZE;
}

int detached_endings_list(const char *root, struct detached_endings *endings)
{
	const char *directory = path_join(root, ENDINGS);
	struct strings names;

	*endings = (struct detached_endings){ 0 };
	if (look_list(AT_FDCWD, directory, &names) < 0)
		return -1;
	strings_sort_unique(&names);
	list_each (name, names) {
		struct detached_ending ending = { 0 };

		if (record_load(&ending_type, AT_FDCWD, path_join(directory, *name), &ending) == RECORD_LOADED)
			list_push(endings, ending);
	}
	return 0;
}

void detached_ending_forget(const char *root, const char *name)
{
	unlink(path_join(path_join(root, ENDINGS), name));
}

static void save_ending(struct holder *holder)
{
	cleanup_fd int directory = dir_open_private(path_join(holder->root, ENDINGS));

	holder->ending.output = screen_history(&holder->screen).data;
	if (directory >= 0)
		(void)record_save(&ending_type, directory, holder->ending.name, &holder->ending);
}

static void tell(struct holder *holder, enum detached_type type, const void *data, size_t size)
{
	if (holder->client >= 0 && detached_send(holder->client, type, data, size) < 0)
		close_fd(&holder->client);
}

static void tell_history(struct holder *holder)
{
	tell(holder, DETACHED_TEXT, holder->screen.history, holder->screen.history_size);
}

static void set_timer(struct holder *holder, int milliseconds)
{
	close_fd(&holder->timer);
	holder->timer = clock_timer(CLOCK_MONOTONIC, (struct timespec){ .tv_nsec = milliseconds * 1000000L },
				    (struct timespec){ 0 });
}

static bool take_output(struct holder *holder)
{
	char data[sizeof(holder->typed.data)];

	ssize_t size = read(holder->master, data, sizeof(data));
	if (size <= 0)
		return false;
	screen_feed(&holder->screen, data, (size_t)size);
	if (!holder->starting)
		tell(holder, DETACHED_TEXT, data, (size_t)size);
	return true;
}

static void take_all_output(struct holder *holder)
{
	while (take_output(holder))
		continue;
}

/* The runtime waits until its socket is closed, so the output up to now holds its warnings and nothing else. */
static void take_announcement(struct holder *holder)
{
	char text[2 * PATH_MAX] = "";

	if (message_receive(holder->announcement, text, sizeof(text) - 2, &holder->listener) > 0) {
		holder->ending.name = arena_strdup(text);
		holder->ending.project = arena_strdup(text + strlen(text) + 1);
		detached_ending_forget(holder->root, holder->ending.name);
		take_all_output(holder);
		tell_history(holder);
		holder->screen.history_size = 0;
		set_timer(holder, START_MILLISECONDS);
	}
	close_fd(&holder->announcement);
}

static void on_timer(struct holder *holder)
{
	close_fd(&holder->timer);
	ioctl(holder->master, TIOCSWINSZ, &holder->size);
	if (holder->starting) {
		tell(holder, DETACHED_STARTED, holder->ending.name, strlen(holder->ending.name));
		close_fd(&holder->client);
		holder->starting = false;
	}
}

static void take_client(struct holder *holder)
{
	const struct timeval patience = { .tv_sec = CLIENT_SECONDS };

	int client = accept4(holder->listener, NULL, NULL, SOCK_CLOEXEC);
	if (client < 0)
		return;
	tell(holder, DETACHED_REPLACED, "", 0);
	close_fd(&holder->client);
	setsockopt(client, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	holder->client = client;
}

static void resize(struct holder *holder, struct winsize size, bool redraws)
{
	if (redraws) {
		void *mark = arena_mark();
		const char *modes = screen_enter_modes(&holder->screen);

		tell_history(holder);
		tell(holder, DETACHED_TEXT, modes, strlen(modes));
		arena_release(mark);
	}
	if (size.ws_col < 2)
		return;

	const bool same = size.ws_col == holder->size.ws_col && size.ws_row == holder->size.ws_row;
	holder->size = size;
	if (redraws && same) {
		size.ws_col--;
		set_timer(holder, REDRAW_MILLISECONDS);
	}
	ioctl(holder->master, TIOCSWINSZ, &size);
}

static void take_input(struct holder *holder)
{
	const ssize_t size = detached_receive(holder->client, &holder->typed);
	struct winsize window;

	if (size < 0) {
		close_fd(&holder->client);
	} else if (holder->typed.type == DETACHED_TEXT) {
		holder->typed_from = 0;
		holder->typed_to = (size_t)size;
	} else if (size == sizeof(window)) {
		memcpy(&window, holder->typed.data, sizeof(window));
		resize(holder, window, holder->typed.type == DETACHED_REDRAW);
	}
}

static void pass_input(struct holder *holder)
{
	ssize_t count =
		write(holder->master, holder->typed.data + holder->typed_from, holder->typed_to - holder->typed_from);

	if (count > 0)
		holder->typed_from += (size_t)count;
}

/* Handles the events of one poll. Returns false once the runtime has ended. */
static bool serve(struct holder *holder)
{
	enum {
		MASTER,
		ANNOUNCEMENT,
		TIMER,
		CLIENT,
		LISTENER,
		RUNTIME
	};
	const bool waiting = holder->typed_from < holder->typed_to;
	struct pollfd events[] = {
		[MASTER] = { holder->master, waiting ? POLLIN | POLLOUT : POLLIN, 0 },
		[ANNOUNCEMENT] = { holder->announcement, POLLIN, 0 },
		[TIMER] = { holder->timer, POLLIN, 0 },
		[CLIENT] = { waiting || holder->starting ? -1 : holder->client, POLLIN, 0 },
		[LISTENER] = { holder->starting ? -1 : holder->listener, POLLIN, 0 },
		[RUNTIME] = { holder->runtime, POLLIN, 0 },
	};

	if (poll(events, array_count(events), -1) < 0)
		return true;
	if (events[MASTER].revents & POLLIN)
		take_output(holder);
	if (events[MASTER].revents & POLLOUT)
		pass_input(holder);
	if (events[ANNOUNCEMENT].revents)
		take_announcement(holder);
	if (events[TIMER].revents)
		on_timer(holder);
	if (events[CLIENT].revents && holder->client >= 0)
		take_input(holder);
	if (events[LISTENER].revents)
		take_client(holder);
	return !events[RUNTIME].revents;
}

static _Noreturn void hold(struct holder *holder)
{
	int status = 0;

	while (serve(holder))
		continue;
	take_all_output(holder);
	waitpid(holder->pid, &status, 0);
	holder->ending.code = program_exit_code(status);

	if (holder->starting)
		tell_history(holder);
	tell(holder, DETACHED_EXITED, &(uint8_t){ (uint8_t)holder->ending.code }, 1);
	if (holder->client < 0 && holder->ending.name)
		save_ending(holder);
	_exit(EXIT_SUCCESS);
}

/* Lets go of the caller's session and descriptors, since the caller may wait for those to close. */
static int leave_caller(int client)
{
	cleanup_fd int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		if (dup2(null, stream) < 0)
			return -1;
	close_fd(&null);
	if (setsid() < 0 || signal(SIGHUP, SIG_DFL) == SIG_ERR)
		return -1;
	return descriptors_close_from(STDERR_FILENO + 1, &client, 1);
}

/* Returns 0 only in the runtime. The holder keeps the slave open too, so that the master never reports a hang-up. */
static int become_holder(struct holder *holder)
{
	int slave, ends[2];

	if (leave_caller(holder->client) < 0 || openpty(&holder->master, &slave, NULL, NULL, &holder->size) < 0 ||
	    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;

	holder->pid = fork();
	if (holder->pid == 0) {
		to_holder = ends[1];
		if (login_tty(slave) < 0)
			return -1;
		return descriptors_close_from(STDERR_FILENO + 1, &to_holder, 1);
	}

	close(ends[1]);
	holder->announcement = ends[0];
	holder->runtime = pidfd_open(holder->pid, 0);
	if (holder->runtime < 0 || fcntl(holder->master, F_SETFL, O_NONBLOCK) < 0 || chdir("/") < 0)
		return -1;
	hold(holder);
}

int detached_fork(const char *root, int *client)
{
	struct winsize size;
	int ends[2];

	if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) < 0 || !size.ws_col)
		size = (struct winsize){ .ws_row = 24, .ws_col = 80 };
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno("create a socket pair");

	const pid_t pid = fork();
	if (pid < 0)
		return fail_errno("start the terminal holder");
	if (pid > 0) {
		close(ends[1]);
		*client = ends[0];
		return 0;
	}

	struct holder *holder = arena_new(struct holder);
	*holder =
		(struct holder){ root, .listener = -1, .client = ends[1], .timer = -1, .starting = true, .size = size };
	if (become_holder(holder) == 0)
		return 1;

	const char *message = arena_printf("agent-runc: make a terminal for --detach: %s\n", strerror(errno));
	tell(holder, DETACHED_TEXT, message, strlen(message));
	_exit(EXIT_FAILURE);
}

/* Gives the holder its socket, the sandbox's name and its project, and waits until the holder has them. */
static int announce(struct launch *launch)
{
	const struct container *container = launch->container;
	const char *stored = launch->config->sandbox.kept.directory;
	struct buffer text = { 0 };

	cleanup_fd int holder = take_fd(&to_holder);
	if (holder < 0)
		return 0;

	const char *name = stored ? path_name(stored) : container->id;
	buffer_put(&text, name, strlen(name) + 1);
	buffer_put(&text, container->record.bundle, strlen(container->record.bundle));

	cleanup_fd int listener = message_bind(container->dir, DETACHED_SOCKET, SOCK_SEQPACKET | SOCK_NONBLOCK);
	if (listener < 0 || listen(listener, SOMAXCONN) < 0 ||
	    message_send(holder, text.bytes.data, text.bytes.size, listener) < 0 ||
	    TEMP_FAILURE_RETRY(recv(holder, &(char){ 0 }, 1, 0)) < 0)
		return fail_errno("hand %s to the terminal holder", store_path(container, DETACHED_SOCKET));
	return 0;
}

const struct feature detached_feature = {
	.launch[STAGE_PUBLISHED] = announce,
};
