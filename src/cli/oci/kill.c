#include <signal.h>
#include <strings.h>

#include "cli/command.h"

struct options {
	bool all;
};

static const struct flag flags[] = {
	FLAG(options, all, "all", 'a', NULL, "signal every process in the container"),
};

/* These are second names of signals, which sigabbrev_np does not return. */
static const struct {
	const char *name;
	int number;
} aliases[] = { { "CLD", SIGCHLD }, { "IO", SIGIO }, { "IOT", SIGABRT } };

/* Parses what follows RTMIN or RTMAX: nothing, or an offset such as +3. `step` is 1 for RTMIN and -1 for RTMAX. */
static int realtime_signal(const char *offset, int base, int step)
{
	const char sign = step > 0 ? '+' : '-';
	uint64_t distance;

	if (!*offset)
		return base;
	if (*offset != sign || !text_to_number(offset + 1, (uint64_t)(SIGRTMAX - SIGRTMIN), &distance))
		return -1;
	return base + step * (int)distance;
}

static int signal_named(const char *name)
{
	const size_t realtime = strlen("RTMIN");

	if (strncasecmp(name, "RTMIN", realtime) == 0)
		return realtime_signal(name + realtime, SIGRTMIN, 1);
	if (strncasecmp(name, "RTMAX", realtime) == 0)
		return realtime_signal(name + realtime, SIGRTMAX, -1);

	array_each (alias, aliases)
		if (strcasecmp(name, alias->name) == 0)
			return alias->number;
	for (int number = 1; number < SIGRTMIN; number++)
		if (sigabbrev_np(number) && strcasecmp(name, sigabbrev_np(number)) == 0)
			return number;
	return -1;
}

static int parse_signal(const char *text)
{
	const size_t prefix = strlen("SIG");
	uint64_t digits;

	if (text_to_number(text, (uint64_t)SIGRTMAX, &digits))
		return (int)digits;

	int number = signal_named(strncasecmp(text, "SIG", prefix) == 0 ? text + prefix : text);
	if (number < 0)
		return fail("unknown signal \"%s\"; \"kill -l\" lists them", text);
	return number;
}

static int send_signal(struct call *call, struct container *container)
{
	const struct options *options = call->options;
	int number = call->args.count > 1 ? parse_signal(call->args.items[1]) : SIGTERM;

	if (number < 0)
		return -1;
	return container_kill(container, number, options->all);
}

const struct subcommand kill_command = {
	.name = "kill",
	.usage = "ID [SIGNAL]",
	.summary = "send a signal to a container",
	.details = "Sends SIGNAL, or else SIGTERM, to the container's first process. A signal is a number or a "
		   "name, such as 9, KILL, SIGKILL or RTMIN+3.",
	COMMAND_FLAGS(options, flags),
	.min_args = 1,
	.max_args = 2,
	.run_on = send_signal,
};
