#include "container/service.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "container/store.h"
#include "linux/labels.h"
#include "linux/mount/options.h"
#include "util/message.h"

#define DIRECTORY "notify"
#define SOCKET DIRECTORY "/notify.sock"

static void adopt_sockets(struct launch *launch)
{
	const char *pid = getenv("LISTEN_PID"), *count = getenv("LISTEN_FDS"), *names = getenv("LISTEN_FDNAMES");
	uint64_t number;

	if (!streq(pid, arena_printf("%d", getpid())) || !count || !text_to_number(count, USHRT_MAX, &number))
		return;

	launch->inherited_fds += (int)number;
	list_push(&launch->process->env, "LISTEN_PID=1");
	list_push(&launch->process->env, arena_printf("LISTEN_FDS=%s", count));
	if (names)
		list_push(&launch->process->env, arena_printf("LISTEN_FDNAMES=%s", names));
}

void service_plan(struct oci_config *config)
{
	if (text_empty(getenv("NOTIFY_SOCKET")))
		return;
	if (config->process)
		list_push(&config->process->env, "NOTIFY_SOCKET=/run/" SOCKET);
	list_push(&config->mounts, (struct oci_mount){ "/run/" DIRECTORY, .type = MOUNT_TYPE_STATE, .source = DIRECTORY,
						       .options = strings_of("ro", "nosuid", "noexec", "nodev") });
}

int service_adopt(struct launch *launch)
{
	struct container *container = launch->container;

	if (launch->config->sandbox.launch.ignores_service_manager)
		return 0;

	adopt_sockets(launch);
	if (text_empty(getenv("NOTIFY_SOCKET")))
		return 0;

	if (mkdirat(container->dir, DIRECTORY, 0) < 0 || fchmodat(container->dir, DIRECTORY, 0755, 0) < 0)
		return fail_errno("create %s", store_path(container, DIRECTORY));
	return labels_relabel(container->config, store_path(container, DIRECTORY), false);
}

int service_listen(struct service *service, const struct container *container)
{
	*service = (struct service){ .socket = -1, .main_pid = container->record.pid };
	if (text_empty(getenv("NOTIFY_SOCKET")) || faccessat(container->dir, DIRECTORY, F_OK, 0) < 0)
		return 0;

	service->socket = message_bind(container->dir, SOCKET, SOCK_DGRAM);
	if (service->socket < 0 || fchmodat(container->dir, SOCKET, 0666, 0) < 0)
		return fail_errno("create %s", store_path(container, SOCKET));
	return 0;
}

static int tell_systemd(const char *text)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const char *path = getenv("NOTIFY_SOCKET");

	size_t length = strlen(path ? path : "");
	if (length == 0 || length >= sizeof(address.sun_path))
		return fail("NOTIFY_SOCKET is too long");
	memcpy(address.sun_path, path, length);
	if (path[0] == '@')
		address.sun_path[0] = '\0';

	cleanup_fd int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || sendto(fd, text, strlen(text), MSG_NOSIGNAL, (struct sockaddr *)&address,
			     (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length)) < 0)
		return fail_errno("notify %s", path);
	return 0;
}

int service_relay(struct service *service)
{
	char text[PIPE_BUF] = "";

	if (recv(service->socket, text, sizeof(text) - 1, 0) < 0)
		return fail_errno("read the container's notification");

	void *mark = arena_mark();
	bool ready = strings_contain(strings_split(text, "\n"), "READY=1");
	arena_release(mark);
	if (!ready)
		return 0;

	close_fd(&service->socket);
	return tell_systemd(arena_printf("MAINPID=%d\nREADY=1\n", service->main_pid));
}

int service_wait_ready(struct service *service, int pidfd)
{
	while (service->socket >= 0) {
		struct pollfd events[] = { { service->socket, POLLIN, 0 }, { pidfd, POLLIN, 0 } };

		if (TEMP_FAILURE_RETRY(poll(events, array_count(events), -1)) < 0)
			return fail_errno("wait for the container to be ready");
		if (!events[0].revents)
			break;
		if (service_relay(service) < 0)
			return -1;
	}
	return 0;
}
