#include "gateway/dial.h"

#include <poll.h>

#include "gateway/gateway.h"
#include "util/cleanup.h"

enum {
	/* An address gets less time if there are others left to try. */
	CONNECT_SECONDS = 4,
	LAST_CONNECT_SECONDS = 30,
};

/* A server may answer and reset at once. SO_ERROR would consume that error, which the relay must pass on. */
static bool was_established(int fd)
{
	return recv(fd, &(char){ 0 }, 1, MSG_PEEK) >= 0 || errno == EAGAIN;
}

/* A server on this machine answers within the call to connect. */
static bool is_connected(int fd)
{
	struct pollfd socket = { .fd = fd, .events = POLLOUT };

	return poll(&socket, 1, 0) == 1 && socket.revents == POLLOUT;
}

static void on_connected(int fd, short what, void *argument)
{
	struct dial *dial = argument;

	if (what & EV_WRITE && was_established(fd)) {
		dial->done(dial, fd);
		return;
	}
	close(fd);
	dial_start(dial);
}

void dial_start(struct dial *dial)
{
	while (dial->tried < dial->addresses.count) {
		union socket_address server;
		socklen_t size = address_to_socket(dial->addresses.items[dial->tried++], dial->port, &server);
		int seconds = dial->tried == dial->addresses.count ? LAST_CONNECT_SECONDS : CONNECT_SECONDS;

		cleanup_fd int fd = socket_on(dial->side, server.any.sa_family);
		if (fd < 0 || (connect(fd, &server.any, size) < 0 && errno != EINPROGRESS))
			continue;
		if (is_connected(fd))
			dial->done(dial, take_fd(&fd));
		else
			wait_once(take_fd(&fd), EV_WRITE, seconds * 1000, on_connected, dial);
		return;
	}
	dial->done(dial, -1);
}
