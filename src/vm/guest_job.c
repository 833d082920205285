/* Starts the command in the guest, under the same init as in any jail, with pipes or a terminal to the link. */
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "container/channel.h"
#include "container/console.h"
#include "container/init.h"
#include "linux/terminal.h"
#include "util/child.h"
#include "vm/guest.h"

#define CGROUPS "/sys/fs/cgroup"

/* The command's ends of its streams. */
struct far_ends {
	int pipes[3], terminal;
};

/* The guest has a single link. read_shared_screen needs it, and has no argument to receive it by. */
static const struct link *screen_link;

/* In packet mode each read starts with a byte that tells whether a program has changed the mode. */
static ssize_t read_shared_screen(int master, void *data, size_t size)
{
	char *packet = data;
	ssize_t count = read(master, packet, size);

	if (count <= 0)
		return count;
	if (packet[0] & TIOCPKT_IOCTL)
		link_send(screen_link, LINK_WANTS_KEYS, console_follow_mode(master), NULL, 0);
	if (count == 1) {
		errno = EAGAIN;
		return -1;
	}
	memmove(packet, packet + 1, (size_t)count - 1);
	return count - 1;
}

static ssize_t write_shared_keys(int master, const void *data, size_t size)
{
	struct termios mode;

	if (size == 1 && tcgetattr(master, &mode) == 0 && *(const cc_t *)data == mode.c_cc[VEOF])
		console_stop_editing(master, &mode);
	return write(master, data, size);
}

static int open_terminal(struct guest_job *job, const struct link_start *start, struct link *link, int *peer)
{
	cleanup_fd int root = open("/", O_PATH | O_CLOEXEC);
	int master = terminal_open(root, &(struct oci_process){ 0 }, peer);

	if (master < 0)
		return -1;
	job->terminal = master;
	if (tcsetattr(master, TCSANOW, &start->mode) < 0 || ioctl(master, TIOCSWINSZ, &start->size) < 0 ||
	    fcntl(master, F_SETFL, O_NONBLOCK) < 0 || (start->shares_terminal && console_start_sharing(master) < 0))
		return fail_errno("prepare the terminal");

	struct link_stream *keys = link_attach(link, LINK_KEYS, fcntl(master, F_DUPFD_CLOEXEC, 0), false);
	struct link_stream *screen = link_attach(link, LINK_SCREEN, fcntl(master, F_DUPFD_CLOEXEC, 0), true);
	if (start->shares_terminal) {
		screen_link = link;
		screen->read = read_shared_screen;
		keys->write = write_shared_keys;
	}
	return 0;
}

static int open_pipes(const struct link_start *start, struct link *link, int far[3])
{
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
		bool sends = stream != STDIN_FILENO;
		int ends[2];

		if (start->terminal_streams & 1U << stream)
			continue;
		if (stream == STDERR_FILENO && start->joins_error) {
			far[stream] = fcntl(far[STDOUT_FILENO], F_DUPFD_CLOEXEC, 0);
			continue;
		}
		if (pipe2(ends, O_CLOEXEC) < 0 || fcntl(ends[!sends], F_SETFL, O_NONBLOCK) < 0)
			return fail_errno("make a pipe");
		link_attach(link, (enum link_stream_id)stream, ends[!sends], sends);
		far[stream] = ends[sends];
	}
	return 0;
}

static int take_streams(const struct link_start *start, const struct far_ends *far)
{
	if (setsid() < 0)
		return fail_errno("start a session");
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		if (far->pipes[stream] >= 0 && dup2(far->pipes[stream], stream) < 0)
			return fail_errno("attach a stream");
	return far->terminal < 0 ? 0 : terminal_attach(far->terminal, start->terminal_streams);
}

static int set_limits(uint64_t pids)
{
	if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 1024, 1 << 19 }) < 0)
		return fail_errno("raise the limit on open files");
	if (pids && (file_set(AT_FDCWD, CGROUPS "/cgroup.subtree_control", "+pids") < 0 ||
		     dir_create(CGROUPS "/job", 0755) < 0 ||
		     file_set(AT_FDCWD, CGROUPS "/job/pids.max", arena_printf("%" PRIu64, pids)) < 0 ||
		     file_set(AT_FDCWD, CGROUPS "/job/cgroup.procs", "0") < 0))
		return -1;
	return 0;
}

/* Adds the sbin directories to PATH, since the command is root and a user's PATH seldom has dockerd or dpkg's tools. */
static void add_system_programs(struct strings *env)
{
	static const char *const wanted[] = { "/usr/local/sbin", "/usr/sbin", "/sbin" };
	const char *path = strings_value(*env, "PATH");

	if (!path)
		return;
	array_each (directory, wanted)
		if (!strings_contain(strings_split(path, ":"), *directory))
			path = arena_printf("%s:%s", path, *directory);
	list_push(env, arena_printf("PATH=%s", path));
}

static int become_init(const struct vm_order *order, int program, int channel)
{
	struct oci_process process = order->process;
	struct command command;

	if (mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) < 0)
		return fail_errno("mount /proc");
	if (set_limits(order->pids) < 0 ||
	    descriptors_close_from(STDERR_FILENO + 1, (int[]){ program, channel }, 2) < 0)
		return -1;
	if (chdir(process.cwd) < 0)
		return fail_errno("enter %s", process.cwd);

	umask(process.user.umask.value);
	add_system_programs(&process.env);
	command_prepare(&command, &process);
	command.fails_as_in_shell = true;
	return init_start(&command, program, channel);
}

int guest_start_job(struct guest_job *job, const struct vm_order *order, const struct link_start *start,
		    struct link *link, int program)
{
	struct far_ends far = { { -1, -1, -1 }, -1 };
	struct channel_message message;
	int channel[2];

	job->terminal = -1;
	if ((start->terminal_streams && open_terminal(job, start, link, &far.terminal) < 0) ||
	    open_pipes(start, link, far.pipes) < 0)
		return -1;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel) < 0)
		return fail_errno("create a socket pair for the command");

	job->init = (pid_t)syscall(SYS_clone, CLONE_NEWPID | SIGCHLD, NULL, NULL, NULL, NULL);
	if (job->init < 0)
		return fail_errno("start the command");

	if (job->init == 0) {
		if (take_streams(start, &far) == 0)
			(void)become_init(order, program, channel[1]);
		channel_fail(channel[1]);
	}

	array_each (fd, far.pipes)
		close_fd(fd);
	close_fd(&far.terminal);
	close(channel[1]);
	job->channel = channel[0];
	return channel_expect(job->channel, CHANNEL_STARTED, &message);
}
