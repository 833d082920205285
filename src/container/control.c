/* Kill, pause, resume and update: what can be done to a live container from outside. */
#include <signal.h>
#include <sys/pidfd.h>

#include "container/container.h"
#include "container/status.h"
#include "util/cleanup.h"
#include "util/fail.h"

int container_kill(struct container *container, int signal, bool all)
{
	const struct cgroup *cgroup = &container->record.cgroup;

	cleanup_fd int init = status_open_init(container);
	if (init < 0 && errno != ESRCH)
		return -1;

	/* With no pid namespace of its own, a container's other processes outlive its first. And frozen ones
	 * must thaw. */
	if ((all || signal == SIGKILL) && cgroup->dirs.count) {
		if (cgroup_signal(cgroup, signal) < 0)
			return -1;
		if (all)
			return 0;
	}

	if (init < 0)
		return all ? 0 : fail("container not running");
	if (pidfd_send_signal(init, signal, NULL, 0) < 0 && !(errno == ESRCH && signal == SIGKILL))
		return fail_errno("signal the container's process");
	return 0;
}

int container_pause(struct container *container, bool paused)
{
	enum container_status status = container_status(container);

	if (paused && status != CONTAINER_RUNNING && status != CONTAINER_CREATED)
		return fail("container not running: it is %s", status_name(status));
	if (!paused && status != CONTAINER_PAUSED)
		return fail("container not paused: it is %s", status_name(status));
	return cgroup_freeze(&container->record.cgroup, paused);
}

int container_update(struct container *container, const struct oci_resources *resources)
{
	cleanup_fd int init = status_open_init(container);

	return init < 0 ? -1 : cgroup_update(&container->record.cgroup, resources);
}
