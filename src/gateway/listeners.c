#include "gateway/listeners.h"

#include <unistd.h>

#include "gateway/control.h"
#include "gateway/dns_server.h"
#include "gateway/egress.h"
#include "gateway/secret.h"
#include "util/arena.h"

enum {
	ACCEPTS_PER_TURN = 32
};

struct listener {
	const struct service *service;
	uint16_t port;
	struct event *ready;
};

static struct LIST(struct listener *) listeners;

struct service {
	event_callback_fn on_ready;

	/* For on_connection. */
	void (*serve)(struct connection *connection, uint16_t port);
};

static void accept_some(const struct listener *listener, int fd, int most)
{
	int client;

	for (int i = 0; i < most && (client = accept4(fd, NULL, NULL, SOCK_NONBLOCK)) >= 0; i++) {
		struct connection *connection = connection_new(client);

		if (connection)
			listener->service->serve(connection, listener->port);
	}
}

static void on_connection(int fd, short what, void *listener)
{
	(void)what;
	accept_some(listener, fd, ACCEPTS_PER_TURN);
}

/* "localhost" is either address, and a server may have taken just one. */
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

static const struct service services[] = {
	[LISTENER_CONTROL] = { control_on_connection, NULL },
	[LISTENER_DNS] = { dns_server_on_query, NULL },
	[LISTENER_REDIRECTED] = { on_connection, egress_serve },
	[LISTENER_PUBLISHED] = { on_connection, forward_inward },
	[LISTENER_HOST_PORT] = { on_connection, forward_outward },
	[LISTENER_SECRET] = { on_connection, secret_serve },
};

int listener_add(enum listener_kind kind, uint16_t port, int fd)
{
	if (kind >= array_count(services))
		return fail("the gateway knows no listener of kind %u", kind);
	if (kind == LISTENER_PUBLISHED || kind == LISTENER_HOST_PORT)
		sockets_want(kind == LISTENER_PUBLISHED ? SIDE_SANDBOX : SIDE_HOST);

	struct listener *listener = arena_new(struct listener);
	*listener = (struct listener){ &services[kind], port, watch(fd, EV_READ, services[kind].on_ready, listener) };
	list_push(&listeners, listener);
	return 0;
}

void listeners_close(void)
{
	list_each (listener, listeners) {
		int fd = event_get_fd((*listener)->ready);

		if ((*listener)->service->serve)
			accept_some(*listener, fd, SOMAXCONN);
		event_free((*listener)->ready);

		/* Not a close: a reply that is still owed must not go to whatever gets the number next. */
		dup2(STDERR_FILENO, fd);
	}
}
