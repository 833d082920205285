#include "container/init.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "container/channel.h"
#include "linux/credentials.h"
#include "linux/procfs.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/program.h"
#include "util/text.h"

int init_open_program(void)
{
	int program = openat(procfs(), "self/exe", O_PATH | O_CLOEXEC);

	return program < 0 ? fail_errno("open /proc/self/exe") : program;
}

int init_end_with_runtime(void)
{
	return prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 ? fail_errno("set the parent-death signal") : 0;
}

static _Noreturn void become_job(struct command *command)
{
	sigset_t none;

	setpgid(0, 0);
	int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
	if (terminal >= 0)
		tcsetpgrp(terminal, getpid());

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	command_execute(command);
}

/*
 * Root could change the mode of the host's /dev/null through a standard stream, so the container's read-only one
 * replaces it.
 */
static int replace_null_streams(void)
{
	cleanup_fd int ours = open("/dev/null", O_RDWR | O_CLOEXEC);
	struct stat null, status;

	if (ours < 0 || fstat(ours, &null) < 0)
		return fail_errno("open /dev/null");
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		if (fstat(stream, &status) == 0 && S_ISCHR(status.st_mode) && status.st_rdev == null.st_rdev &&
		    dup2(ours, stream) < 0)
			return fail_errno("reopen /dev/null");
	return 0;
}

int init_start(struct command *command, int program, int channel)
{
	sigset_t all;

	if (replace_null_streams() < 0)
		return -1;

	/* Blocked signals stay pending across the exec, until init_main takes them. */
	sigfillset(&all);
	if (sigprocmask(SIG_SETMASK, &all, NULL) < 0)
		return fail_errno("block signals");

	pid_t job = fork();
	if (job < 0)
		return fail_errno("fork the workload");
	if (job == 0)
		become_job(command);
	setpgid(job, job);

	struct strings args = strings_of(INIT_NAME, arena_printf("%d", job), arena_printf("%d", channel));
	if (fcntl(channel, F_SETFD, 0) == 0)
		fexecve(program, (char *const *)args.items, (char *const[]){ NULL });
	return fail_errno("start the container's init");
}

/* Returns the job's exit code once it has ended, else -1. */
static int reap(pid_t job, int channel)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0) {
		if (pid != job)
			continue;
		if (!WIFSTOPPED(status))
			return program_exit_code(status);
		channel_send(channel, CHANNEL_SUSPENDED, 0, -1);
	}
	return pid < 0 ? EXIT_FAILURE : -1;
}

int init_main(int argc, char **argv)
{
	uint64_t job, channel;
	sigset_t all;

	if (getpid() != 1 || argc != 3 || !text_to_number(argv[1], INT_MAX, &job) ||
	    !text_to_number(argv[2], INT_MAX, &channel))
		return fail(INIT_NAME " is started by the runtime, inside a container");

	if (credentials_hide() < 0)
		return -1;
	prctl(PR_SET_NAME, INIT_NAME);
	channel_send((int)channel, CHANNEL_STARTED, 0, -1);

	sigfillset(&all);
	for (;;) {
		int code = reap((pid_t)job, (int)channel);
		if (code >= 0)
			return code;

		int signal = sigwaitinfo(&all, NULL);
		if (signal > 0 && signal != SIGCHLD && kill(-(pid_t)job, signal) < 0)
			kill((pid_t)job, signal);
	}
}
