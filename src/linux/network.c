#include "linux/network.h"

#include <linux/nsfs.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "util/cleanup.h"
#include "util/fail.h"

int network_enter(int network)
{
	if (setns(network, CLONE_NEWNET) == 0)
		return 0;

	cleanup_fd int owner = ioctl(network, NS_GET_USERNS);
	if (owner < 0 || setns(owner, CLONE_NEWUSER) < 0 || setns(network, CLONE_NEWNET) < 0)
		return fail_errno("enter the container's network namespace");
	return 0;
}

struct errand {
	int network, family, type;
	int socket, error;
};

static int run_errand(void *argument)
{
	struct errand *errand = argument;

	if (network_enter(errand->network) == 0)
		errand->socket = socket(errand->family, errand->type | SOCK_CLOEXEC, 0);
	errand->error = errno;
	return 0;
}

/* There is no way back out of a user namespace, so a child goes. It shares our memory and descriptors. */
int network_socket(int network, int family, int type)
{
	static _Alignas(16) char stack[64 * 1024];
	struct errand errand = { network, family, type, .socket = -1, .error = EINTR };

	pid_t child = clone(run_errand, stack + sizeof(stack), CLONE_VM | CLONE_FILES | CLONE_VFORK | SIGCHLD, &errand);
	if (child < 0)
		return fail_errno("fork");
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));

	errno = errand.error;
	return errand.socket < 0 ? fail_errno("open a socket in the container's network") : errand.socket;
}
