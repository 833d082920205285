#include "gateway/listeners.h"

#include <unistd.h>

#include "gateway/dns_server.h"
#include "gateway/egress.h"
#include "gateway/secret.h"
#include "util/arena.h"

enum {
	ACCEPTS_PER_TURN = 32
};

typedef void serve_fn(struct connection *connection, uint16_t port);

struct listener {
	serve_fn *serve; /* NULL unless this is a TCP socket */
	uint16_t port;
	struct event *ready;
};

static struct LIST(struct listener *) listeners;

static void accept_some(const struct listener *listener, int fd, int most)
{
	for (int i = 0; i < most; i++) {
		int client = accept4(fd, NULL, NULL, SOCK_NONBLOCK);
		if (client < 0)
			return;

		struct connection *connection = connection_new(client);
		if (connection)
			listener->serve(connection, listener->port);
	}
}

static void on_connection(int fd, short what, void *listener)
{
	(void)what;
	accept_some(listener, fd, ACCEPTS_PER_TURN);
}

/* Both loopback addresses are tried, since a server on "localhost" may listen on just one of them. */
static void forward(struct connection *connection, enum side side, uint16_t port)
{
	connection->inward = side == SIDE_SANDBOX;
	connection->subject.port = port;
	connection->subject.forwarded_by = side == SIDE_HOST ? "host-port" : "publish";
	addresses_add(&connection->dial.addresses, address_loopback(AF_INET));
	addresses_add(&connection->dial.addresses, address_loopback(AF_INET6));
	connection_dial(connection, side);
}

static void forward_inward(struct connection *connection, uint16_t port)
{
	forward(connection, SIDE_SANDBOX, port);
}

static void forward_outward(struct connection *connection, uint16_t port)
{
	forward(connection, SIDE_HOST, port);
}

static int add(int fd, event_callback_fn on_ready, serve_fn *serve, uint16_t port)
{
	struct listener *listener = arena_new(struct listener);

	*listener = (struct listener){ serve, port, watch(fd, EV_READ, on_ready, listener) };
	list_push(&listeners, listener);
	return 0;
}

int listener_add(enum listener_kind kind, uint16_t port, int fd)
{
	switch (kind) {
	case LISTENER_DNS:
		return add(fd, dns_server_on_query, NULL, port);
	case LISTENER_REDIRECTED:
		return add(fd, on_connection, egress_serve, port);
	case LISTENER_PUBLISHED:
		sockets_want(SIDE_SANDBOX);
		return add(fd, on_connection, forward_inward, port);
	case LISTENER_HOST_PORT:
		sockets_want(SIDE_HOST);
		return add(fd, on_connection, forward_outward, port);
	case LISTENER_SECRET:
		return add(fd, on_connection, secret_serve, port);
	default:
		return fail("the gateway knows no listener of kind %u", kind);
	}
}

int listener_add_control(int fd, event_callback_fn on_ready)
{
	return add(fd, on_ready, NULL, 0);
}

void listeners_close(void)
{
	list_each (listener, listeners) {
		int fd = event_get_fd((*listener)->ready);

		if ((*listener)->serve)
			accept_some(*listener, fd, SOMAXCONN);
		event_free((*listener)->ready);

		/* The number stays in use, so that a late DNS reply cannot go to another socket that gets it. */
		dup2(STDERR_FILENO, fd);
	}
}
