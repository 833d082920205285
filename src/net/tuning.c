#include "net/tuning.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>

#include "util/list.h"

enum {
	LOOPBACK_WINDOW = 192 * 1024
};

static const struct {
	int level, name, value;
} options[] = {
	/* The ends have already chosen when to send. */
	{ IPPROTO_TCP, TCP_NODELAY, 1 },
	/* Bounds what the kernel queues for a peer that has stalled. */
	{ IPPROTO_TCP, TCP_NOTSENT_LOWAT, 256 * 1024 },
	/* Frees the place of a peer that has vanished. */
	{ SOL_SOCKET, SO_KEEPALIVE, 1 },
	{ IPPROTO_TCP, TCP_KEEPIDLE, 120 },
	/* An urgent byte must not make what we inspect differ from what we pass on. */
	{ SOL_SOCKET, SO_OOBINLINE, 1 },
};

void tune_socket(int fd)
{
	array_each (option, options)
		setsockopt(fd, option->level, option->name, &option->value, sizeof(option->value));
}

void tune_listener(int fd)
{
	tune_socket(fd);

	/* A small window is enough here, and it bounds what a stalled server leaves queued. */
	setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){ LOOPBACK_WINDOW }, sizeof(int));

	/* Loopback has no congestion to model, and the host's choice may pace every packet with a timer. */
	setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, "reno", strlen("reno"));
}
