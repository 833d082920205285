#include "gateway/sockets.h"

#include <sys/socket.h>

#include "gateway/confine.h"
#include "gateway/gateway.h"
#include "linux/network.h"
#include "net/gateway_protocol.h"
#include "net/tuning.h"
#include "util/cleanup.h"
#include "util/fail.h"
#include "util/message.h"

static bool maker_wanted;
static int maker = -1;

enum side home_side(void)
{
	return gateway.dials_from_host ? SIDE_HOST : SIDE_SANDBOX;
}

void sockets_want(enum side side)
{
	maker_wanted |= side != home_side();
}

static int new_socket(int family)
{
	return socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

/* Runs in the child that makes sockets in the other network. The child ends when the gateway does. */
static int make_sockets(int requests)
{
	int family;

	if (home_side() == SIDE_HOST && network_enter(gateway.network) < 0)
		return -1;
	if (dup2(requests, STDIN_FILENO) < 0 || close_range(STDERR_FILENO + 1, ~0U, 0) < 0 ||
	    confine(&(struct confinement){ 0 }) < 0)
		return -1;

	while (recv(STDIN_FILENO, &family, sizeof(family), 0) == sizeof(family)) {
		cleanup_fd int fd = new_socket(family);

		if (message_send(STDIN_FILENO, &family, sizeof(family), fd) < 0)
			return -1;
	}
	return 0;
}

static int start_maker(void)
{
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
		return fail_errno("create a socket pair");

	pid_t pid = fork();
	if (pid == 0)
		_exit(make_sockets(pair[1]) < 0);
	close(pair[1]);
	maker = pair[0];
	if (pid < 0)
		return fail_errno("start the process that makes sockets for forwarded ports");
	return 0;
}

int sockets_prepare(void)
{
	if (maker_wanted && start_maker() < 0)
		return -1;
	if (home_side() == SIDE_SANDBOX && network_enter(gateway.network) < 0)
		return -1;
	close_fd(&gateway.network);
	return 0;
}

int socket_exempt(int fd)
{
	if (gateway.dials_from_host)
		return 0;
	return setsockopt(fd, SOL_SOCKET, SO_MARK, &(int){ GATEWAY_MARK }, sizeof(int));
}

int socket_on(enum side side, int family)
{
	cleanup_fd int fd = -1;

	if (side == home_side()) {
		fd = new_socket(family);
		if (fd < 0 || socket_exempt(fd) < 0)
			return -1;
	} else if (message_send(maker, &family, sizeof(family), -1) < 0 ||
		   message_receive(maker, &family, sizeof(family), &fd) <= 0 || fd < 0) {
		return -1;
	}
	tune_socket(fd);
	return take_fd(&fd);
}

void socket_reset(int fd)
{
	setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ .l_onoff = 1 }, sizeof(struct linger));
	close(fd);
}
