#include <poll.h>

#include "cgroup/stats.h"
#include "cli/command.h"
#include "container/status.h"
#include "libocispec/table.h"
#include "util/clock.h"
#include "util/parse/quantity.h"

enum {
	DEFAULT_INTERVAL_SECONDS = 5
};

struct options {
	opt_i64 interval; /* in nanoseconds */
	bool once;
};

static int parse_interval(const char *text, void *member)
{
	double seconds;

	if (!quantity_parse(text, quantity_seconds, &seconds) || seconds < 1e-6 || seconds > INT32_MAX)
		return fail("expected a time above zero, such as 500ms, 5s or 1m30s");
	*(opt_i64 *)member = (opt_i64){ (int64_t)(seconds * (double)NANOSECONDS_PER_SECOND), true };
	return 0;
}

static const struct flag flags[] = {
	FLAG_AS(parse_interval, options, interval, "interval", 0, "TIME", "between statistics (default: 5s)"),
	FLAG(options, once, "stats", 0, NULL, "print the statistics once, and exit"),
};

struct event {
	const char *type, *id;
	const struct cgroup_stats *data;
};

static const struct json_field event_fields[] = {
	JSON_FIELD(event, type, "type"),
	JSON_FIELD(event, id, "id"),
	JSON_FIELD_AS(event, data, "data", JSON_POINTER_TO(&cgroup_stats_type)),
};
static const struct json_type event_type = JSON_OBJECT(event, event_fields);

static int print_event(struct event event)
{
	output_json(&event_type, &event, JSON_COMPACT);
	return output_flush();
}

static int print_stats(const struct container *container)
{
	struct cgroup_stats stats = { 0 };

	if (cgroup_stats(&container->record.cgroup, &stats) < 0)
		return -1;
	return print_event((struct event){ "stats", container->id, &stats });
}

static int print_ooms(const struct container *container, struct cgroup_oom_watch *watch)
{
	for (uint64_t count = cgroup_oom_watch_read(&container->record.cgroup, watch); count > 0; count--)
		if (print_event((struct event){ .type = "oom", .id = container->id }) < 0)
			return -1;
	return 0;
}

/* Waits for what happens next, and reports it. Returns 1 while the container lives. */
static int report_next(const struct container *container, int init, int timer, struct cgroup_oom_watch *watch)
{
	struct pollfd waits[] = { { watch->fd, watch->events, 0 }, { init, POLLIN, 0 }, { timer, POLLIN, 0 } };
	uint64_t ticks;

	if (TEMP_FAILURE_RETRY(poll(waits, array_count(waits), -1)) < 0)
		return fail_errno("wait for events");

	/* The kernel may signal an OOM kill only after the container has died of it, so read the count then too. */
	bool ended = waits[1].revents;
	if (watch->fd >= 0 && (waits[0].revents || ended) && print_ooms(container, watch) < 0)
		return -1;
	if (ended)
		return 0;

	if (waits[2].revents && read(timer, &ticks, sizeof(ticks)) > 0 && print_stats(container) < 0)
		return status_has_ended(init) ? 0 : -1;
	return 1;
}

static int follow(const struct container *container, int init, int64_t nanoseconds)
{
	const struct timespec interval = clock_timespec(nanoseconds);
	struct cgroup_oom_watch watch;
	int result;

	cleanup_fd int timer = clock_timer(CLOCK_MONOTONIC, interval, interval);
	if (timer < 0)
		return fail_errno("start a timer");
	if (cgroup_oom_watch(&container->record.cgroup, &watch) < 0)
		return -1;

	do {
		void *mark = arena_mark();

		result = report_next(container, init, timer, &watch);
		arena_release(mark);
	} while (result > 0);
	close_fd(&watch.fd);
	return result;
}

static int events(struct call *call, struct container *container)
{
	const struct options *options = call->options;

	cleanup_fd int init = status_open_init(container);
	if (init < 0)
		return -1;
	if (options->once)
		return print_stats(container);
	return follow(container, init,
		      options->interval.set ? options->interval.value
					    : DEFAULT_INTERVAL_SECONDS * NANOSECONDS_PER_SECOND);
}

const struct subcommand events_command = {
	.name = "events",
	COMMAND_TAKES_ID,
	.summary = "follow what a container uses, and when it runs out of memory",
	.details = "Prints one JSON object a line until the container stops: \"stats\" with its use of CPU, "
		   "memory, processes and block I/O at each interval, and \"oom\" when it runs out of memory.",
	COMMAND_FLAGS(options, flags),
	.run_on = events,
};
