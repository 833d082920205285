#include "linux/network.h"

#include <linux/nsfs.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "util/common.h"

int network_enter(int network)
{
	if (setns(network, CLONE_NEWNET) == 0)
		return 0;

	cleanup_fd int owner = ioctl(network, NS_GET_USERNS);
	if (owner < 0 || setns(owner, CLONE_NEWUSER) < 0 || setns(network, CLONE_NEWNET) < 0)
		return fail_errno("enter the container's network namespace");
	return 0;
}

struct socket_request {
	int network, family, type;
	int socket, error;
};

static int create_socket(void *argument)
{
	struct socket_request *request = argument;

	if (network_enter(request->network) == 0)
		request->socket = socket(request->family, request->type | SOCK_CLOEXEC, 0);
	request->error = errno;
	return 0;
}

/* No process can leave a user namespace, so a child that shares this process's memory and descriptors does the work. */
int network_socket(int network, int family, int type)
{
	static _Alignas(16) char stack[64 * 1024];
	struct socket_request request = { network, family, type, .socket = -1, .error = EINTR };

	pid_t child =
		clone(create_socket, stack + sizeof(stack), CLONE_VM | CLONE_FILES | CLONE_VFORK | SIGCHLD, &request);
	if (child < 0)
		return fail_errno("start a process to open a socket in the container's network");
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));

	errno = request.error;
	if (request.socket < 0)
		return fail_errno("open a socket in the container's network");
	return request.socket;
}
