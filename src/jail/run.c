/* A jail is a container called jail-PID-RANDOM, which lasts as long as the process PID that runs it. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "jail/caches.h"
#include "jail/diagnosis.h"
#include "jail/dropped.h"
#include "jail/jail.h"
#include "jail/steps.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/lock.h"
#include "util/text.h"

#define ID_PREFIX "jail-"

pid_t jail_runtime_pid(const char *id)
{
	const char *rest = text_after(id, ID_PREFIX);
	uint64_t pid;

	if (!rest || !text_to_number(arena_copy(rest, strcspn(rest, "-")), INT32_MAX, &pid))
		return 0;
	return (pid_t)pid;
}

static bool has_lost_its_runtime(const char *id)
{
	const pid_t pid = jail_runtime_pid(id);

	return pid && kill(pid, 0) < 0 && errno == ESRCH;
}

void jail_clear_stale(const char *state_root)
{
	struct strings ids = { 0 };

	/* The delete is not forced, so it spares a running jail whose runtime is in another pid namespace. */
	if (container_list(state_root, &ids) == 0)
		list_each (id, ids)
			if (has_lost_its_runtime(*id))
				(void)container_delete(state_root, *id, false);
}

void jail_signal(const char *state_root, pid_t runtime, int signal)
{
	struct strings ids = { 0 };
	struct container container;

	(void)container_list(state_root, &ids);
	list_each (id, ids) {
		if (!text_after(*id, arena_printf(ID_PREFIX "%d-", runtime)) ||
		    container_open(&container, state_root, *id) < 0)
			continue;
		(void)container_kill(&container, signal, false);
		container_close(&container);
	}
}

/* Making a cgroup slows the start, so a jail gets one only for a limit that a layer has set. */
static bool needs_cgroup(const struct oci_ceilings *ceilings)
{
	return ceilings->memory || ceilings->millicpus || ceilings->pids;
}

int jail_run(struct jail *jail)
{
	struct watched_mounts watched = { 0 };
	struct create_options options = {
		.root = jail->request.state_root,
		.id = arena_printf(ID_PREFIX "%d-%04x", getpid(), arc4random_uniform(UINT16_MAX)),
		.bundle = jail->project,
		.cgroup_driver = needs_cgroup(&jail->config.sandbox.limits.ceilings) ? jail->request.cgroup_driver
										     : CGROUP_DRIVER_DISABLED,
		.watched = &watched,
		.process = { .kept_streams = jail->kept_streams },
	};
	struct timespec start;

	if (jail->vm) {
		options.process.passed_fd = jail_prepare_guest(jail);
		if (options.process.passed_fd < 0)
			return -1;
	}

	cleanup_fd int caches_lock = jail->caches ? caches_open(jail) : -1;
	if ((jail->caches && caches_lock < 0) || jail_record_writable(jail) < 0)
		return -1;

	clock_gettime(CLOCK_REALTIME_COARSE, &start);
	int code = container_run(&jail->config, &options);
	if (code == CONTAINER_DENIED)
		return diagnose_denial();
	if (code < 0)
		return -1;
	dropped_report(jail, watched, start);
	if (jail->caches) {
		lock_release(caches_lock);
		caches_enforce_cap(jail);
	}
	return code;
}
