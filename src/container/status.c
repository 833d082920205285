#include "container/status.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/pidfd.h>

#include "container/store.h"
#include "linux/procfs.h"
#include "util/cleanup.h"
#include "util/fail.h"

bool status_has_ended(int pidfd, bool wait)
{
	struct pollfd end = { .fd = pidfd, .events = POLLIN };

	return TEMP_FAILURE_RETRY(poll(&end, 1, wait ? -1 : 0)) == 1;
}

static int not_running(void)
{
	errno = ESRCH;
	return fail("container not running");
}

int status_open_init(const struct container *container)
{
	uint64_t start_time;

	if (container->record.pid <= 0)
		return not_running();

	/* EINVAL and ENOENT: the pid now belongs to a thread. */
	cleanup_fd int pidfd = pidfd_open(container->record.pid, 0);
	if (pidfd < 0 || procfs_start_time(container->record.pid, &start_time) < 0)
		return errno == ESRCH || errno == ENOENT || errno == EINVAL
			       ? not_running()
			       : fail_errno("find the container's process");
	if (start_time != container->record.start_time || status_has_ended(pidfd, false))
		return not_running();
	return take_fd(&pidfd);
}

enum container_status container_status(const struct container *container)
{
	if (container->record.pid == 0)
		return store_is_locked(container) ? CONTAINER_CREATING : CONTAINER_STOPPED;

	cleanup_fd int init = status_open_init(container);
	if (init < 0 && errno == ESRCH)
		return CONTAINER_STOPPED;
	if (cgroup_is_frozen(&container->record.cgroup))
		return CONTAINER_PAUSED;
	return faccessat(container->dir, STORE_GATE, F_OK, 0) == 0 ? CONTAINER_CREATED : CONTAINER_RUNNING;
}

const char *status_name(enum container_status status)
{
	static const char *const names[] = {
		[CONTAINER_CREATING] = "creating", [CONTAINER_CREATED] = "created", [CONTAINER_RUNNING] = "running",
		[CONTAINER_PAUSED] = "paused",     [CONTAINER_STOPPED] = "stopped",
	};

	return names[status];
}

struct oci_state status_describe(const struct container *container, enum container_status status, pid_t pid)
{
	const struct container_record *record = &container->record;

	return (struct oci_state){
		.oci_version = OCI_VERSION,
		.id = container->id,
		.status = status_name(status),
		.pid = status == CONTAINER_STOPPED ? 0 : pid,
		.bundle = record->bundle ? record->bundle : "",
		.annotations = record->annotations,
		.rootfs = record->rootfs,
		.created = record->created,
	};
}

struct oci_state container_state(const struct container *container)
{
	return status_describe(container, container_status(container), container->record.pid);
}
