/* Start: tells the waiting process of a created container to execute its workload. */
#include <sys/socket.h>

#include "container/delete.h"
#include "container/hooks.h"
#include "container/launch.h"
#include "container/service.h"
#include "container/status.h"
#include "container/store.h"
#include "util/message.h"

/* Needs the lock. Removing the socket makes the container count as running, so a second start fails. */
static int connect_to_init(struct container *container)
{
	if (store_load(container) < 0)
		return -1;

	enum container_status status = container_status(container);
	if (status != CONTAINER_CREATED)
		return fail("cannot start a container that is %s",
			    status == CONTAINER_RUNNING ? "already running" : status_name(status));

	cleanup_fd int channel = message_connect(store_path(container, STORE_START_SOCKET), SOCK_SEQPACKET);
	if (channel < 0 || unlinkat(container->dir, STORE_START_SOCKET, 0) < 0)
		return fail_errno("connect to the container's process");
	return take_fd(&channel);
}

int container_start(struct container *container)
{
	struct service service;

	if (store_lock(container) < 0 || !container_config(container))
		return -1;
	cleanup_fd int channel = connect_to_init(container);
	store_unlock(container);
	if (channel < 0)
		return -1;

	cleanup_fd int init = status_open_init(container);
	if (init < 0)
		return -1;

	struct launch launch = launch_new(container, container->config->process, &(struct process_options){ 0 });
	launch.channel = channel;
	launch.pid = container->record.pid;
	if (service_listen(&service, container) == 0 && launch_start(&launch) == 0 &&
	    hooks_run(container, HOOK_POSTSTART, launch.pid) == 0)
		return service_wait_ready(&service, init);

	/* After a failed hook the spec has the container destroyed, and its poststop hooks run. */
	const char *cause = arena_strdup(fail_message());
	if (delete_open(container, true) < 0)
		warning("%s", fail_message());
	return fail("%s", cause);
}
