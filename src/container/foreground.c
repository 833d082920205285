#include "container/foreground.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <sys/pidfd.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "container/channel.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/fail.h"
#include "util/program.h"

/* A jail stands in for a command that the user would have run directly. */
static bool acts_as_command(const struct launch *launch)
{
	return launch->config->sandbox.launch.shell_exit_codes;
}

int foreground_begin(struct foreground *foreground, struct launch *launch, struct service *service)
{
	struct sigaction hang_up;
	sigset_t blocked;

	*foreground = (struct foreground){ .launch = launch, .service = service };
	if (console_open(&foreground->console, launch->console, launch->options->kept_streams) < 0)
		return -1;
	if (acts_as_command(launch))
		console_hold_input(&foreground->console);
	if (launch->config->sandbox.profile)
		console_filter_output(&foreground->console);

	/* SIGTTIN and SIGTTOU must still stop us if we use the terminal from the background. */
	sigfillset(&blocked);
	sigdelset(&blocked, SIGTTIN);
	sigdelset(&blocked, SIGTTOU);

	/* Under nohup SIGHUP is ignored, and is not passed to the container either. */
	if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler == SIG_IGN)
		sigdelset(&blocked, SIGHUP);
	foreground->signals = signalfd(-1, &blocked, SFD_CLOEXEC);
	if (foreground->signals < 0 || sigprocmask(SIG_SETMASK, &blocked, NULL) < 0)
		return fail_errno("catch signals");

	console_take(&foreground->console);
	return 0;
}

static void pass_signal(struct foreground *foreground)
{
	struct signalfd_siginfo info;

	if (read(foreground->signals, &info, sizeof(info)) != sizeof(info))
		return;

	int signal = (int)info.ssi_signo;
	if (signal == SIGCHLD || signal == SIGPIPE)
		return;
	if (signal == SIGWINCH && foreground->console.master >= 0) {
		console_take(&foreground->console);
		return;
	}

	if (signal == SIGCONT)
		console_take(&foreground->console);
	foreground->asked_to_stop |= signal == SIGTSTP;
	foreground->interrupted |= signal == SIGINT;

	/* The signal for a key goes to the foreground job of the container's terminal. TIOCSIG takes no other. */
	if (info.ssi_code == SI_KERNEL && ioctl(foreground->console.master, TIOCSIG, signal) == 0)
		return;
	pidfd_send_signal(foreground->launch->pidfd, signal, NULL, 0);
}

/* The workload has stopped. If that was Ctrl-Z, the user's shell must see its own job stop too. */
static void suspend(struct foreground *foreground)
{
	bool typed = foreground->console.raw;
	sigset_t stop;

	if (!typed && !foreground->asked_to_stop)
		return;
	foreground->asked_to_stop = false;
	console_drain(&foreground->console);
	console_give_back(&foreground->console);

	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	/* A typed Ctrl-Z stops our whole process group, as the terminal would have. We stop while it is unblocked. */
	kill(typed ? 0 : getpid(), SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &stop, NULL);
	sigprocmask(SIG_BLOCK, &stop, NULL);

	console_take(&foreground->console);
	pidfd_send_signal(foreground->launch->pidfd, SIGCONT, NULL, 0);
}

static void receive_from_init(struct foreground *foreground)
{
	struct channel_message message = { .fd = -1 };

	if (channel_receive(foreground->launch->channel, &message) == 0 && message.word == CHANNEL_SUSPENDED)
		suspend(foreground);
	else
		close_fd(&foreground->launch->channel);
	close_fd(&message.fd);
}

/* One callback may close the descriptor of a later watch, which is then skipped. */
static int serve_watches(struct launch *launch, const struct pollfd *events)
{
	for (size_t i = 0; i < launch->watches.count; i++) {
		const struct launch_watch *watch = &launch->watches.items[i];

		if (events[i].revents && *watch->fd >= 0 && watch->on_readable(launch) < 0)
			return -1;
	}
	return 0;
}

int foreground_wait(struct foreground *foreground)
{
	enum {
		ENDED,
		SIGNALS,
		INIT,
		SERVICE,
		CONSOLE,
		FIRST_WATCH = CONSOLE + CONSOLE_POLL_COUNT
	};
	struct launch *launch = foreground->launch;
	const size_t count = FIRST_WATCH + launch->watches.count;
	struct pollfd *events = arena_alloc(count * sizeof(*events));
	int status;

	do {
		events[ENDED] = (struct pollfd){ launch->pidfd, POLLIN, 0 };
		events[SIGNALS] = (struct pollfd){ foreground->signals, POLLIN, 0 };
		events[INIT] = (struct pollfd){ launch->channel, POLLIN, 0 };
		events[SERVICE] = (struct pollfd){ foreground->service ? foreground->service->socket : -1, POLLIN, 0 };
		for (size_t i = FIRST_WATCH; i < count; i++)
			events[i] = (struct pollfd){ *launch->watches.items[i - FIRST_WATCH].fd, POLLIN, 0 };

		int timeout = console_watch(&foreground->console, &events[CONSOLE]);
		if (TEMP_FAILURE_RETRY(poll(events, count, timeout)) < 0)
			return fail_errno("wait for the container's process");

		if (events[SIGNALS].revents)
			pass_signal(foreground);
		if (events[INIT].revents)
			receive_from_init(foreground);
		if (events[SERVICE].revents && service_relay(foreground->service) < 0)
			return -1;
		if (serve_watches(launch, &events[FIRST_WATCH]) < 0)
			return -1;
		console_relay(&foreground->console, &events[CONSOLE]);
	} while (!events[ENDED].revents);

	console_drain(&foreground->console);
	if (waitpid(launch->pid, &status, 0) < 0)
		return fail_errno("wait for the container's process");
	foreground->exit_code = program_exit_code(status);
	return foreground->exit_code;
}

/*
 * In raw mode the caller's terminal has sent no signal for Ctrl-C. If that key has ended the command, our process group
 * now gets the signal, so that a calling script stops. Our own copy stays pending.
 */
static void repeat_fatal_signal(const struct foreground *foreground)
{
	const struct console *console = &foreground->console;
	int signal = foreground->exit_code - 128;

	if (signal > 0 && signal == console->typed_signal && tcgetpgrp(console->terminal) == getpgrp())
		kill(0, signal);
	else if (signal == SIGINT && foreground->interrupted)
		kill(getpid(), SIGINT);
}

void foreground_end(struct foreground *foreground)
{
	console_give_back(&foreground->console);
	close_fd(&foreground->signals);
	if (acts_as_command(foreground->launch))
		repeat_fatal_signal(foreground);
}

void foreground_die_if_interrupted(void)
{
	sigset_t interrupt;

	sigemptyset(&interrupt);
	sigaddset(&interrupt, SIGINT);
	sigprocmask(SIG_UNBLOCK, &interrupt, NULL);
}
