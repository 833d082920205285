#include "container/status.h"

#include <sys/pidfd.h>

#include "container/store.h"
#include "linux/procfs.h"
#include "util/program.h"

bool status_has_ended(int pidfd)
{
	return program_ends_within(pidfd, 0);
}

bool status_wait_for_end(int pidfd)
{
	return program_ends_within(pidfd, END_SECONDS_MAX);
}

int status_find_init(const struct container *container, int *pidfd)
{
	uint64_t start_time;

	if (container->record.pid <= 0)
		return 0;

	cleanup_fd int process = pidfd_open(container->record.pid, 0);
	if (process < 0 || procfs_start_time(container->record.pid, &start_time) < 0) {
		/* EINVAL and ENOENT mean that the pid now belongs to a thread of another process. */
		if (errno == ESRCH || errno == ENOENT || errno == EINVAL)
			return 0;
		return fail_errno("find the container's process");
	}
	if (start_time != container->record.start_time || status_has_ended(process))
		return 0;

	*pidfd = take_fd(&process);
	return 1;
}

int status_open_init(const struct container *container)
{
	int pidfd = -1;

	if (status_find_init(container, &pidfd) == 0)
		return fail("container not running");
	return pidfd;
}

enum container_status container_status(const struct container *container)
{
	if (container->record.pid == 0)
		return store_is_locked(container) ? CONTAINER_CREATING : CONTAINER_STOPPED;

	cleanup_fd int init = -1;
	if (status_find_init(container, &init) == 0)
		return CONTAINER_STOPPED;
	if (cgroup_is_frozen(&container->record.cgroup))
		return CONTAINER_PAUSED;
	return faccessat(container->dir, STORE_START_SOCKET, F_OK, 0) == 0 ? CONTAINER_CREATED : CONTAINER_RUNNING;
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
