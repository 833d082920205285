/*
 * The limits that take more than a cgroup: the timeout, and telling the user which limit a run has reached.
 *
 * There is no daemon, so a container that needs one gets a limit monitor: a process outside the container that ends
 * with it. Each limit that was reached leaves a file "limit-KEY" in the container's state directory.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>

#include "cgroup/stats.h"
#include "container/status.h"
#include "linux/procfs.h"
#include "sandbox/audit.h"
#include "sandbox/features.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/clock.h"
#include "util/path.h"
#include "util/program.h"
#include "util/text.h"

static const char *const limit_keys[] = { "timeout", "memory", "pids", "scratch-size" };

enum {
	ENDED,
	TIMER,
	MEMORY,
	PIDS,
	EVENT_COUNT,

	NOTE_SIZE_MAX = 8192,
	EXIT_TIMEOUT = 124,
	GRACE_SECONDS = 5, /* from SIGTERM to SIGKILL */
};

static const char *note_name(const char *key)
{
	return arena_printf("limit-%s", key);
}

static bool is_noted(const struct container *container, const char *key)
{
	return faccessat(container->dir, note_name(key), F_OK, 0) == 0;
}

static void note(const struct container *container, const char *key, const char *what)
{
	struct audit_event event = { .event = "limit", .action = key, .reason = what };

	cleanup_fd int file = openat(container->dir, note_name(key), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (file >= 0 &&
	    (fd_write_all(file, what, strlen(what)) < 0 || audit_record(container, AUDIT_ROOM_ALL, event) < 0))
		warning("the limit %s was met, which could not be recorded", key);
}

static void note_counters(const struct container *container)
{
	const struct oci_resources *resources = &container->config->linux.resources;
	const opt_i64 pids =
		resources->pids.limit.set ? resources->pids.limit : container->config->sandbox.limits.default_pids;
	const struct cgroup *cgroup = &container->record.cgroup;

	if (resources->memory.limit.value > 0 && cgroup_oom_kills(cgroup))
		note(container, "memory",
		     arena_printf("a process was killed for going past %" PRId64 " MiB",
				  resources->memory.limit.value >> 20));
	if (pids.value > 0 && cgroup_refused_forks(cgroup))
		note(container, "pids", arena_printf("no more than %" PRId64 " processes could start", pids.value));
}

static ino_t pid_namespace_of(const char *process)
{
	struct stat status;

	return fstatat(procfs(), arena_printf("%s/ns/pid", process), &status, 0) == 0 ? status.st_ino : 0;
}

/* The container's processes. Without a cgroup, those are the processes in its pid namespace. */
static struct pids processes_of(const struct container *container)
{
	struct pids pids = { 0 };
	struct strings names;
	uint64_t pid;

	if (container->record.cgroup.dirs.count && cgroup_processes(&container->record.cgroup, &pids) == 0)
		return pids;

	const ino_t namespace = pid_namespace_of(arena_printf("%d", container->record.pid));
	if (!namespace || namespace == pid_namespace_of("self") || dir_list(procfs(), ".", &names) < 0)
		return pids;
	list_each (name, names)
		if (text_to_number(*name, INT32_MAX, &pid) && pid_namespace_of(*name) == namespace)
			list_push(&pids, (pid_t)pid);
	return pids;
}

/*
 * Our own init is skipped. It would pass the signal on, and a second SIGTERM makes many programs skip their clean-up.
 */
static void send_sigterm(struct container *container)
{
	struct pids pids = processes_of(container);

	if (!pids.count)
		(void)container_kill(container, SIGTERM, false);
	list_each (pid, pids)
		if ((*pid != container->record.pid || !container->config->sandbox.launch.init) &&
		    kill(*pid, SIGTERM) == 0)
			kill(*pid, SIGCONT);
}

/* CLOCK_BOOTTIME keeps running while the machine is suspended. */
static int start_timer(uint64_t seconds)
{
	return clock_timer(CLOCK_BOOTTIME, (struct timespec){ .tv_sec = (time_t)seconds }, (struct timespec){ 0 });
}

static void enforce_timeout(struct container *container, struct pollfd *ended)
{
	note(container, "timeout",
	     arena_printf("everything was stopped after %" PRIu64 " s",
			  container->config->sandbox.limits.timeout.value));
	send_sigterm(container);
	TEMP_FAILURE_RETRY(poll(ended, 1, GRACE_SECONDS * 1000));
	(void)container_kill(container, SIGKILL, false);
}

static void monitor(struct container *container, struct pollfd *events)
{
	char text[512];

	while (TEMP_FAILURE_RETRY(poll(events, EVENT_COUNT, -1)) > 0) {
		for (int counter = MEMORY; counter <= PIDS; counter++)
			if (events[counter].revents && pread(events[counter].fd, text, sizeof(text), 0) <= 0)
				close_fd(&events[counter].fd);

		void *mark = arena_mark();
		note_counters(container);
		arena_release(mark);

		if (events[ENDED].revents)
			return;
		if (events[TIMER].revents)
			break;
	}
	if (container->config->sandbox.limits.timeout.set)
		enforce_timeout(container, &events[ENDED]);
}

static void discard_warning(const char *message)
{
	(void)message;
}

/* Runs in a child, which forks the monitor and exits, so that the runtime need not reap the monitor. */
static int become_monitor(struct container *container, struct pollfd *events)
{
	const int kept[] = { container->dir,   procfs(),          events[ENDED].fd,
			     events[TIMER].fd, events[MEMORY].fd, events[PIDS].fd };

	warnings_go_to(discard_warning);
	if (program_detach(kept, array_count(kept)) < 0)
		return EXIT_FAILURE;

	pid_t pid = fork();
	if (pid == 0)
		monitor(container, events);
	return pid < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* systemd removes a cgroup with its counters as soon as it is empty, so the monitor reads them as they change. */
static bool counters_would_vanish(const struct container *container)
{
	const struct oci_ceilings *ceilings = &container->config->sandbox.limits.ceilings;

	return (ceilings->memory || ceilings->pids) && container->record.cgroup.unit && cgroup_is_unified();
}

static int open_counter(const struct container *container, const char *name)
{
	if (!counters_would_vanish(container))
		return -1;
	return open(path_join(container->record.cgroup.dirs.items->path, name), O_RDONLY | O_CLOEXEC);
}

/* The timeout counts from here. */
static int start_monitor(struct launch *launch)
{
	const struct container *container = launch->container;
	const opt_u64 timeout = container->config->sandbox.limits.timeout;
	struct container own = *container;
	int status = -1;

	if (!timeout.set && !counters_would_vanish(container))
		return 0;

	/* The directory is opened again, since a copy of the descriptor would hold our lock. */
	cleanup_fd int dir = openat(container->dir, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	cleanup_fd int timer = start_timer(timeout.value);
	if (dir < 0 || timer < 0)
		return fail_errno("prepare the limit monitor");

	cleanup_fd int init = status_open_init(container);
	cleanup_fd int memory = open_counter(container, "memory.events");
	cleanup_fd int pids = open_counter(container, "pids.events");
	struct pollfd events[EVENT_COUNT] = {
		[ENDED] = { init, POLLIN, 0 },
		[TIMER] = { timer, POLLIN, 0 },
		[MEMORY] = { memory, POLLPRI, 0 },
		[PIDS] = { pids, POLLPRI, 0 },
	};
	if (init < 0)
		return -1;

	own.dir = dir;
	pid_t child = fork();
	if (child == 0)
		_exit(become_monitor(&own, events));
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 || status != 0)
		return fail("cannot start the limit monitor");
	return 0;
}

/* Notes the scratch space that was full when the workload failed, and gives a timeout its own exit code. */
static int explain_exit(struct launch *launch)
{
	struct container *container = launch->container;
	const struct watched_mounts *watched = launch->create->watched;
	struct statvfs space;

	if (watched && container->exit_code.value != 0)
		list_each (mount, *watched)
			if (fstatvfs(mount->written, &space) == 0 && space.f_blocks &&
			    (!space.f_bavail || !space.f_favail))
				note(container, "scratch-size", arena_printf("%s is full", mount->destination));
	if (container->config->sandbox.limits.timeout.set && is_noted(container, "timeout"))
		container->exit_code.value = EXIT_TIMEOUT;
	return 0;
}

static void report_limits(const struct container *container)
{
	struct bytes what;

	/* With no policy, as under the profile oci, the runtime prints no more than runc would. */
	if (!container->config->sandbox.profile)
		return;

	note_counters(container);
	array_each (key, limit_keys)
		if (file_read(container->dir, note_name(*key), NOTE_SIZE_MAX, &what) == 0)
			warning("the sandbox met its limit %s: %s", *key, what.data);
}

const struct feature limits_feature = {
	.launch[STAGE_PUBLISHED] = start_monitor,
	.launch[STAGE_EXITED] = explain_exit,
	.teardown[TEARDOWN_STOPPING] = report_limits,
};
