/*
 * The supervisor is the jail's workload, and to the jail it stands for the command: it takes its streams and
 * signals, stops when it stops, and exits with its code. When it ends, so does the jail, with QEMU in it.
 */
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "util/clock.h"
#include "vm/boot.h"
#include "vm/kvm.h"
#include "vm/link.h"
#include "vm/qemu.h"
#include "vm/vm.h"

/* The supervisor's end of the command's streams. Its terminal, if it has one, is the jail's own. */

struct supervisor_streams {
	int terminal; /* or -1 */
	bool raw;
	struct link_start start;
};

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

/*
 * In raw mode the jail's terminal passes every key to the guest's. Otherwise it edits lines and sends signals itself.
 */
static void supervisor_streams_set_raw(struct supervisor_streams *streams, bool raw)
{
	set_mode(streams, raw, 0);
}

/* Finds what the standard streams are. Until they are attached, Ctrl-C still reaches the supervisor. */
static int supervisor_streams_open(struct supervisor_streams *streams)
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

/* Attaches the streams to the link, and tells the guest to start the command. */
static void supervisor_streams_start(struct supervisor_streams *streams, struct link *link)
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

static void supervisor_streams_resize(const struct supervisor_streams *streams, const struct link *link)
{
	struct winsize size;

	if (ioctl(streams->terminal, TIOCGWINSZ, &size) == 0)
		link_send(link, LINK_RESIZE, 0, &size, sizeof(size));
}

/* Fails if data was lost, as on a full disk. The command saw only a pipe, and may not have noticed. */
static int supervisor_streams_check(const struct link *link)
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

enum {
	BOOT_SECONDS_MAX = 120,
	LOG_TAIL = 16 << 10,
	RUNNING = -2,
};

struct supervisor {
	struct link link;
	struct supervisor_streams streams;
	pid_t qemu;
	int signals;
	int boot_timer; /* -1 once the command has started */
	bool asked_to_stop;

	/* The end of what QEMU and the guest's console have said. */
	int log;
	char tail[2 * LOG_TAIL + 1];
	size_t tail_size;
};

/* The disk is the only descriptor that the launcher lets the supervisor inherit, beyond the standard streams. */
static int find_disk(void)
{
	struct strings names;
	uint64_t fd;

	if (dir_list(AT_FDCWD, "/proc/self/fd", &names) < 0)
		return -1;
	list_each (name, names)
		if (text_to_number(*name, INT32_MAX, &fd) && fd > STDERR_FILENO && fcntl((int)fd, F_GETFD) == 0)
			return (int)fd;
	return fail("the VM supervisor has inherited no disk; it is started by \"agent-runc jail --isolation vm\"");
}

/* Our own arguments, environment, directory and umask are meant for the command. */
static int pass_order_on(struct vm_order *order, char **argv)
{
	struct oci_process *process = &order->process;

	if (json_load(&vm_order_type, AT_FDCWD, VM_SUPERVISOR_ORDER_PATH, order) < 0)
		return -1;
	order->kvm = vm_kvm_is_usable(VM_BOOT_PATH);
	order->disk = find_disk();
	if (order->disk < 0)
		return -1;

	process->args = strings_from((const char *const *)argv + 1);
	process->env = strings_from((const char *const *)environ);
	process->user.umask = (opt_u32){ umask(0), true };
	process->cwd = get_current_dir_name();
	if (!process->cwd)
		return fail_errno("find the working directory");

	struct bytes text = json_encode(&vm_order_type, order, JSON_COMPACT);
	return file_replace(AT_FDCWD, VM_GUEST_ORDER_PATH, text.data, text.size, 0600);
}

static int catch_events(struct supervisor *supervisor)
{
	const struct timespec boot_time = { .tv_sec = BOOT_SECONDS_MAX };
	sigset_t all;

	sigfillset(&all);
	supervisor->signals = signalfd(-1, &all, SFD_CLOEXEC);
	supervisor->boot_timer = clock_timer(CLOCK_MONOTONIC, boot_time, (struct timespec){ 0 });
	if (supervisor->signals < 0 || supervisor->boot_timer < 0 || sigprocmask(SIG_SETMASK, &all, NULL) < 0)
		return fail_errno("watch for signals and time");
	return 0;
}

static int start_qemu(struct supervisor *supervisor, const struct vm_order *order)
{
	void *mark = arena_mark();
	int link[2], log[2];

	cleanup_fd int initramfs = vm_initramfs(VM_BOOT_MODULES_PATH);
	arena_release(mark);
	if (initramfs < 0)
		return -1;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link) < 0 || pipe2(log, O_CLOEXEC) < 0)
		return fail_errno("connect to QEMU");

	cleanup_fd int far_link = link[1], far_log = log[1];
	struct program qemu = qemu_for_order(order, initramfs);
	link_open(&supervisor->link, link[0]);
	supervisor->log = log[0];
	supervisor->qemu = program_start(&qemu, (int[]){ far_link, far_log, far_log });
	return supervisor->qemu < 0 ? fail_errno("run %s", qemu.path) : 0;
}

static void read_log(struct supervisor *supervisor)
{
	if (supervisor->tail_size > LOG_TAIL) {
		memmove(supervisor->tail, supervisor->tail + supervisor->tail_size - LOG_TAIL, LOG_TAIL);
		supervisor->tail_size = LOG_TAIL;
	}

	ssize_t count = read(supervisor->log, supervisor->tail + supervisor->tail_size, LOG_TAIL);
	if (count <= 0)
		close_fd(&supervisor->log);
	else
		supervisor->tail_size += (size_t)count;
	supervisor->tail[supervisor->tail_size] = '\0';
}

/* Picks the line of the log that explains the end: an error of the guest's init or a panic, else the last line. */
static const char *cause_of_end(const struct supervisor *supervisor)
{
	struct strings lines = strings_split(supervisor->tail, "\r\n");

	list_each (line, lines) {
		const char *ours = text_after(*line, PACKAGE_NAME ": "), *panic = strstr(*line, "Kernel panic");

		if (ours || panic)
			return ours ? ours : panic;
	}
	return lines.count ? lines.items[lines.count - 1] : NULL;
}

static int explain_end(struct supervisor *supervisor)
{
	int status = 0;

	while (supervisor->log >= 0)
		read_log(supervisor);
	waitpid(supervisor->qemu, &status, 0);

	const char *when = supervisor->boot_timer >= 0 ? "did not start" : "ended before the command did";
	if (WIFSIGNALED(status))
		return fail("the guest %s: QEMU got signal %d", when, WTERMSIG(status));
	return fail("the guest %s: %.300s", when, cause_of_end(supervisor) ?: "it was shut down");
}

/* Until the command has started, a signal has its default effect. Returns an exit code, or RUNNING. */
static int take_default_action(int signal)
{
	bool ends = signal != SIGTSTP && signal != SIGCONT && signal != SIGWINCH && signal != SIGURG;

	if (signal == SIGTSTP)
		raise(SIGSTOP);
	return ends ? 128 + signal : RUNNING;
}

static int pass_signal(struct supervisor *supervisor)
{
	struct signalfd_siginfo info;

	if (read(supervisor->signals, &info, sizeof(info)) != sizeof(info))
		return RUNNING;

	int signal = (int)info.ssi_signo;
	if (signal == SIGCHLD || signal == SIGPIPE)
		return RUNNING;

	if (supervisor->boot_timer >= 0)
		return take_default_action(signal);

	supervisor->asked_to_stop |= signal == SIGTSTP;
	if (signal == SIGWINCH && supervisor->streams.terminal >= 0)
		supervisor_streams_resize(&supervisor->streams, &supervisor->link);
	else
		link_send(&supervisor->link, LINK_SIGNAL, info.ssi_signo, NULL, 0);
	return RUNNING;
}

static int handle_message(struct supervisor *supervisor, const struct link_message *message)
{
	bool started = supervisor->boot_timer < 0;

	if (message->word == LINK_READY && !started) {
		close_fd(&supervisor->boot_timer);
		supervisor_streams_start(&supervisor->streams, &supervisor->link);
	} else if (message->word == LINK_WANTS_KEYS && supervisor->streams.start.shares_terminal) {
		supervisor_streams_set_raw(&supervisor->streams, message->value);
	} else if (message->word == LINK_SUSPENDED && (supervisor->streams.raw || supervisor->asked_to_stop)) {
		/* The supervisor stops too only in these cases, where a shell outside will continue it. */
		supervisor->asked_to_stop = false;
		raise(SIGSTOP);
	}
	return message->word == LINK_EXITED ? (uint8_t)message->value : RUNNING;
}

static int handle_next_event(struct supervisor *supervisor)
{
	enum {
		SIGNALS,
		LOG,
		BOOT_TIMER,
		LINK
	};
	struct pollfd events[LINK + LINK_POLL_COUNT] = {
		[SIGNALS] = { supervisor->signals, POLLIN, 0 },
		[LOG] = { supervisor->log, POLLIN, 0 },
		[BOOT_TIMER] = { supervisor->boot_timer, POLLIN, 0 },
	};
	struct link_message message;

	link_watch(&supervisor->link, &events[LINK]);
	if (TEMP_FAILURE_RETRY(poll(events, array_count(events), -1)) < 0)
		return fail_errno("wait for the guest");

	if (events[SIGNALS].revents)
		return pass_signal(supervisor);
	if (events[LOG].revents)
		read_log(supervisor);
	if (events[BOOT_TIMER].revents)
		return fail("the guest did not start within %d s", BOOT_SECONDS_MAX);
	if (link_relay(&supervisor->link, &events[LINK], &message) < 0)
		return errno == EPIPE ? explain_end(supervisor) : -1;
	return handle_message(supervisor, &message);
}

int vm_supervisor_main(char **argv)
{
	struct supervisor *supervisor = arena_new(struct supervisor);
	struct vm_order order = { 0 };
	int code;

	if (pass_order_on(&order, argv) < 0 || catch_events(supervisor) < 0 || start_qemu(supervisor, &order) < 0 ||
	    supervisor_streams_open(&supervisor->streams) < 0)
		return -1;
	do
		code = handle_next_event(supervisor);
	while (code == RUNNING);

	/* The terminal's mode is restored, since an error message may follow. */
	if (supervisor->streams.terminal >= 0)
		tcsetattr(supervisor->streams.terminal, TCSANOW, &supervisor->streams.start.mode);
	if (code < 0 || supervisor_streams_check(&supervisor->link) < 0)
		return -1;
	return code;
}
