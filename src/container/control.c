/* Kill, pause, resume and update: what can be done to a live container from outside. */
#include <signal.h>
#include <sys/pidfd.h>

#include "container/container.h"
#include "container/status.h"

/* With no pid namespace of its own, a container's other processes outlive its first. */
static bool has_survivors(const struct cgroup *cgroup)
{
	struct pids pids = { 0 };

	return cgroup->dirs.count && cgroup_processes(cgroup, &pids) == 0 && pids.count > 0;
}

int container_kill(struct container *container, int signal, bool all)
{
	const struct cgroup *cgroup = &container->record.cgroup;

	cleanup_fd int init = -1;
	if (status_find_init(container, &init) < 0)
		return -1;
	if (init < 0 && !all && !(signal == SIGKILL && has_survivors(cgroup)))
		return fail("container not running");

	/*
	 * SIGKILL is sent both ways. Only the cgroup can thaw a paused container, but a privileged process can leave
	 * it.
	 */
	bool by_cgroup = (all || signal == SIGKILL) && cgroup->dirs.count;
	if (init >= 0 && (!by_cgroup || signal == SIGKILL) && pidfd_send_signal(init, signal, NULL, 0) < 0)
		return fail_errno("signal the container's process");
	return by_cgroup ? cgroup_signal(cgroup, signal) : 0;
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

	if (init < 0 || !container_config(container))
		return -1;
	return cgroup_update(&container->record.cgroup, resources, &container->config->sandbox.limits.ceilings);
}
