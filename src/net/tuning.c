#include "net/tuning.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "util/common.h"

enum {
	LOOPBACK_WINDOW = 192 * 1024
};

static const struct {
	int level, name, value;
} options[] = {
	/* The client and the server have already chosen when to send, so the relay adds no delay. */
	{ IPPROTO_TCP, TCP_NODELAY, 1 },
	/* Bounds what the kernel queues for a peer that has stalled. */
	{ IPPROTO_TCP, TCP_NOTSENT_LOWAT, 256 * 1024 },
	/*
	 * Probes find a peer that has vanished, or has closed its socket. They also keep a half-closed connection in
	 * the tables of NAT and connection tracking, which forget it after 60 quiet seconds. A peer may be silent for
	 * 10 minutes before it is given up.
	 */
	{ SOL_SOCKET, SO_KEEPALIVE, 1 },
	{ IPPROTO_TCP, TCP_KEEPIDLE, 20 },
	{ IPPROTO_TCP, TCP_KEEPINTVL, 20 },
	{ IPPROTO_TCP, TCP_KEEPCNT, 30 },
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

	/* A small window is enough on loopback, and it bounds what a stalled server leaves queued. */
	setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){ LOOPBACK_WINDOW }, sizeof(int));

	/* Loopback has no congestion to model, and the host's default algorithm may pace every packet with a timer. */
	setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, "reno", strlen("reno"));
}
