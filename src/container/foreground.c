#include "container/foreground.h"

#include <signal.h>
#include <sys/pidfd.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include "container/channel.h"
#include "container/sentry.h"
#include "util/cleanup.h"
#include "util/clock.h"
#include "util/fail.h"
#include "util/program.h"

int foreground_begin(struct foreground *foreground, struct launch *launch, struct service *service)
{
	struct sigaction hang_up;
	sigset_t held;

	*foreground = (struct foreground){ .launch = launch, .service = service };
	if (console_open(&foreground->console, launch->console, launch->options->kept_streams) < 0)
		return -1;

	/* These two stop us if we touch the terminal from the background, as they should. */
	sigfillset(&held);
	sigdelset(&held, SIGTTIN);
	sigdelset(&held, SIGTTOU);

	/* Under nohup, the hang-up is not for the container either. */
	if (sigaction(SIGHUP, NULL, &hang_up) == 0 && hang_up.sa_handler == SIG_IGN)
		sigdelset(&held, SIGHUP);
	if (sigprocmask(SIG_SETMASK, &held, NULL) < 0 || (foreground->signals = signalfd(-1, &held, SFD_CLOEXEC)) < 0)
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
		console_resize(&foreground->console);
		return;
	}

	if (signal == SIGCONT)
		console_take(&foreground->console);
	foreground->asked_to_stop |= signal == SIGTSTP;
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
	kill(typed ? 0 : getpid(), SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &stop, NULL);
	sigprocmask(SIG_BLOCK, &stop, NULL);

	console_take(&foreground->console);
	pidfd_send_signal(foreground->launch->pidfd, SIGCONT, NULL, 0);
}

static void hear_init(struct foreground *foreground)
{
	struct channel_message message = { .fd = -1 };

	if (channel_receive(foreground->launch->channel, &message) == 0 && message.word == CHANNEL_SUSPENDED)
		suspend(foreground);
	else
		close_fd(&foreground->launch->channel);
	close_fd(&message.fd);
}

/* A short command ends before it has paid for a sentry, which begins by making good what it missed. */
static int time_sentry(void)
{
	const struct timespec soon = { .tv_nsec = 50L * 1000 * 1000 };
	int timer = clock_timer(CLOCK_MONOTONIC, soon, (struct timespec){ 0 });

	return timer < 0 ? fail_errno("set a timer") : timer;
}

int foreground_wait(struct foreground *foreground)
{
	enum {
		ENDED,
		SIGNALS,
		INIT,
		SERVICE,
		SENTRY,
		GATEWAY,
		CONSOLE = GATEWAY + GATEWAY_POLL_COUNT
	};
	struct launch *launch = foreground->launch;
	struct pollfd events[CONSOLE + CONSOLE_POLL_COUNT];
	int status;

	cleanup_fd int sentry_due = launch->create ? time_sentry() : -1;
	if (launch->create && sentry_due < 0)
		return -1;

	do {
		events[ENDED] = (struct pollfd){ launch->pidfd, POLLIN, 0 };
		events[SIGNALS] = (struct pollfd){ foreground->signals, POLLIN, 0 };
		events[INIT] = (struct pollfd){ launch->channel, POLLIN, 0 };
		events[SERVICE] = (struct pollfd){ foreground->service ? foreground->service->socket : -1, POLLIN, 0 };
		events[SENTRY] = (struct pollfd){ sentry_due, POLLIN, 0 };
		gateway_watch(&launch->gateway, &events[GATEWAY]);
		console_watch(&foreground->console, &events[CONSOLE]);
		if (TEMP_FAILURE_RETRY(poll(events, array_count(events), -1)) < 0)
			return fail_errno("wait for the container's process");

		if (events[SIGNALS].revents)
			pass_signal(foreground);
		if (events[INIT].revents)
			hear_init(foreground);
		if (events[SERVICE].revents && service_relay(foreground->service) < 0)
			return -1;
		if (events[SENTRY].revents) {
			close_fd(&sentry_due);
			if (sentry_start(launch) < 0)
				return -1;
		}
		gateway_attend(&launch->gateway, &events[GATEWAY]);
		console_relay(&foreground->console, &events[CONSOLE]);
	} while (!events[ENDED].revents);

	console_drain(&foreground->console);
	if (waitpid(launch->pid, &status, 0) < 0)
		return fail_errno("wait for the container's process");
	return program_exit_code(status);
}

void foreground_end(struct foreground *foreground)
{
	console_give_back(&foreground->console);
	close_fd(&foreground->signals);
}
