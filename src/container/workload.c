#include "container/workload.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "container/channel.h"
#include "container/command.h"
#include "container/feature.h"
#include "container/hooks.h"
#include "container/init.h"
#include "libocispec/annotations.h"
#include "linux/credentials.h"
#include "linux/labels.h"
#include "linux/landlock.h"
#include "linux/mount/root_path.h"
#include "linux/procfs.h"
#include "linux/rlimits.h"
#include "linux/scheduling.h"
#include "linux/terminal.h"
#include "util/child.h"

int workload_open_session(const struct launch *launch, int root, int *peer)
{
	if (setsid() < 0)
		return fail_errno("start a session");
	if (!launch->process->terminal)
		return 0;

	cleanup_fd int master = terminal_open(root, launch->process, peer);
	if (master < 0 || channel_request(launch->channel, CHANNEL_CONSOLE, 0, master, NULL) < 0)
		return -1;
	return terminal_attach(*peer, ~launch->options->kept_streams);
}

static bool has_init(const struct launch *launch)
{
	return launch->config->sandbox.launch.init && launch->create;
}

/* Applies the settings that need the host's /proc or the privilege that we are about to drop. */
static int apply_privileged_settings(const struct launch *launch)
{
	const struct oci_process *process = launch->process;
	bool keyring = !launch->container->record.no_keyring;

	umask(process->user.umask.set ? process->user.umask.value : 022);
	if (keyring && (labels_set_for_keyring(process) < 0 || credentials_join_keyring(launch->container->id) < 0))
		return -1;
	if (labels_set_for_exec(process) < 0)
		return -1;
	return scheduling_apply(launch->config, process);
}

/* The path is resolved in the root without magic links, so it cannot lead to the host (CVE-2024-21626). */
static int enter_working_directory(const char *path)
{
	cleanup_fd int root = open("/", O_PATH | O_CLOEXEC);
	cleanup_fd int directory = root < 0 ? -1 : root_path_open(root, path, O_PATH | O_DIRECTORY);

	if (directory < 0 || fchdir(directory) < 0)
		return fail_errno("process.cwd: chdir to %s", path);
	return 0;
}

static int load_filter(const struct launch *launch)
{
	cleanup_fd int listener = -1;

	if (seccomp_install(&launch->filter, &listener) < 0)
		return -1;
	return listener < 0 ? 0 : channel_request(launch->channel, CHANNEL_LISTENER, 0, listener, NULL);
}

static int drop_privilege(const struct launch *launch)
{
	const struct oci_process *process = launch->process;

	/* Root may enter some directories that the user may not, and on NFS it is the other way round. */
	bool entered = enter_working_directory(process->cwd) == 0;
	if (!entered && errno != EACCES)
		return -1;

	/* Without no_new_privs, loading a filter needs privilege, so it is loaded before that is dropped. */
	if (rlimits_apply(process) < 0 || (!process->no_new_privileges && load_filter(launch) < 0) ||
	    credentials_assume(&process->user, launch->capabilities, oci_keeps_groups(launch->config)) < 0)
		return -1;
	if (process->no_new_privileges && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
		return fail_errno("set no_new_privs");

	if (!entered && enter_working_directory(process->cwd) < 0)
		return -1;
	return landlock_restrict(launch->config->sandbox.landlock);
}

static void exit_on_signal(int signal)
{
	_exit(128 + signal);
}

/* The first process of a pid namespace gets only the signals that it handles. Executing drops the handlers. */
static void reset_signals(void)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	const unsigned long default_action[8] = { 0 };
	sigset_t none;

	/* The raw system call also resets the two signals that the C library reserves. */
	for (int number = 1; number < NSIG; number++)
		syscall(SYS_rt_sigaction, number, default_action, NULL, NSIG / 8);
	array_each (number, fatal)
		signal(*number, exit_on_signal);

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

static int wait_for_start(struct launch *launch)
{
	struct channel_message message;

	if (channel_send(launch->channel, CHANNEL_READY, 0, -1) < 0 || channel_receive(launch->channel, &message) < 0)
		return -1;
	if (message.word != CHANNEL_WAIT)
		return message.word == CHANNEL_START ? 0 : channel_unexpected(&message);

	cleanup_fd int start_socket = message.fd;
	close_fd(&launch->channel);
	launch->channel = (int)TEMP_FAILURE_RETRY(accept4(start_socket, NULL, NULL, SOCK_CLOEXEC));
	channel_take_warnings(launch->channel);
	return channel_expect(launch->channel, CHANNEL_START, &message);
}

/*
 * Closes all but the standard streams, the inherited range and what the last steps need. Our own descriptors can lie
 * in the gaps of that range. Close-on-exec marks them, but would close them too late (CVE-2024-21626).
 */
static int close_descriptors(const struct launch *launch, int init_program)
{
	const int kept[] = { launch->channel, init_program, launch->options->passed_fd };
	const int last_inherited = STDERR_FILENO + launch->inherited_fds;

	procfs_close();
	for (int fd = STDERR_FILENO + 1; fd <= last_inherited; fd++)
		if (fd != launch->channel && fd != init_program && fcntl(fd, F_GETFD) == FD_CLOEXEC)
			close(fd);
	return descriptors_close_from(last_inherited + 1, kept, array_count(kept));
}

int workload_run(struct launch *launch)
{
	struct command command;

	int init_program = has_init(launch) ? init_open_program() : -1;
	if ((has_init(launch) && init_program < 0) || apply_privileged_settings(launch) < 0)
		return -1;

	if (close_descriptors(launch, init_program) < 0)
		return -1;

	reset_signals();
	command_prepare(&command, launch->process);
	if (drop_privilege(launch) < 0)
		return -1;

	if (launch->config->sandbox.launch.shell_exit_codes)
		command.fails_as_in_shell = true;
	else if (command.args.count && command_find(&command) < 0)
		return -1;

	const bool attached_first = launch->create && !launch->options->detach;
	if (attached_first && launch->config->sandbox.launch.dies_with_runtime && init_end_with_runtime() < 0)
		return -1;
	if (wait_for_start(launch) < 0 || (launch->process->no_new_privileges && load_filter(launch) < 0))
		return -1;
	if (launch->create && (hooks_run(launch->container, HOOK_START_CONTAINER, launch->pid) < 0 ||
			       features_launch(STAGE_WORKLOAD, launch) < 0))
		return -1;

	if (has_init(launch))
		return init_start(&command, init_program, launch->channel);
	command_execute(&command);
}
