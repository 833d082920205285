#include "gateway/exchange.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "net/gateway_protocol.h"
#include "util/arena.h"

enum {
	/* Reading from one side pauses while this much waits for the other. */
	BACKLOG_MAX = 64 << 10,

	HANDSHAKE_SECONDS = 30,

	/* How long we wait for a client to close, once it has had its last reply. */
	CLOSING_SECONDS = 30,
};

struct exchange {
	struct connection *connection;
	struct bufferevent *client, *server;     /* the server is NULL once it has gone */
	handshake_refusal_fn *handshake_refusal; /* NULL once the server is ready for requests */
	struct route route;
	char authority[HOST_NAME_LENGTH_MAX + sizeof(":65535")]; /* what a route to a proxy points to */
	struct requests requests;
	bool client_ended, reply_began;
	bool cut_short; /* the client gets a reset, so that it cannot take a part of a reply for the whole */
};

static size_t backlog(struct bufferevent *stream)
{
	return evbuffer_get_length(bufferevent_get_output(stream));
}

static struct bufferevent *stream_new(int fd)
{
	struct bufferevent *stream = bufferevent_socket_new(gateway.events, fd, BEV_OPT_CLOSE_ON_FREE);

	if (!stream)
		abort();
	return stream;
}

static void drop_server(struct exchange *exchange)
{
	if (exchange->server)
		bufferevent_free(exchange->server);
	exchange->server = NULL;
}

static void finish(struct exchange *exchange)
{
	drop_server(exchange);
	if (exchange->cut_short) {
		bufferevent_setfd(exchange->client, -1);
		socket_reset(exchange->connection->client);
	}
	bufferevent_free(exchange->client);
	requests_end(&exchange->requests);
	connection_release(exchange->connection);
	free(exchange);
}

static void evict(void *argument)
{
	struct exchange *exchange = argument;

	exchange->cut_short = true;
	finish(exchange);
}

/* Closing while the client still sends would cause a reset, which might discard our last reply. So we half-close. */
static void close_client_when_sent(struct exchange *exchange)
{
	if (backlog(exchange->client))
		return;
	if (exchange->client_ended || exchange->cut_short) {
		finish(exchange);
		return;
	}
	shutdown(bufferevent_getfd(exchange->client), SHUT_WR);
	bufferevent_set_timeouts(exchange->client, &(struct timeval){ .tv_sec = CLOSING_SECONDS }, NULL);
}

static void begin_closing(struct exchange *exchange)
{
	drop_server(exchange);
	if (!exchange->client_ended)
		bufferevent_enable(exchange->client, EV_READ);
	close_client_when_sent(exchange);
}

static void refuse(struct exchange *exchange, const struct refusal *refusal)
{
	report_refused(&exchange->connection->subject, refusal->reason);
	evbuffer_add_printf(bufferevent_get_output(exchange->client),
			    "HTTP/1.1 %s\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n"
			    "agent-runc did not pass this request on to %s: %s\n",
			    refusal->status, exchange->route.url.authority, refusal->reason);
	begin_closing(exchange);
}

static void on_request_bytes(struct bufferevent *client, void *argument)
{
	struct exchange *exchange = argument;
	struct evbuffer *input = bufferevent_get_input(client);
	size_t size = evbuffer_get_length(input);
	const struct refusal *refusal = NULL;

	if (exchange->server && size)
		refusal = requests_feed(&exchange->requests, (const char *)evbuffer_pullup(input, -1), size);
	evbuffer_drain(input, size);

	if (refusal)
		refuse(exchange, refusal);
	else if (exchange->server && backlog(exchange->server) >= BACKLOG_MAX)
		bufferevent_disable(client, EV_READ);
}

static void on_request_sent(struct bufferevent *server, void *argument)
{
	struct exchange *exchange = argument;

	if (exchange->client_ended)
		shutdown(bufferevent_getfd(server), SHUT_WR);
	else
		bufferevent_enable(exchange->client, EV_READ);
}

/* Status 407 can only be the proxy's own, and the client cannot mend it, so the user must be told. */
static void report_proxy_login_failure(const struct exchange *exchange, struct evbuffer *reply)
{
	char status_line[sizeof("HTTP/1.1 407")] = "";

	evbuffer_copyout(reply, status_line, sizeof(status_line) - 1);
	if (fnmatch("HTTP/1.[01] 407", status_line, 0) == 0)
		report_refused(&exchange->connection->subject, REFUSED_PROXY_STATUS "407");
}

static void on_reply_bytes(struct bufferevent *server, void *argument)
{
	struct exchange *exchange = argument;
	struct evbuffer *reply = bufferevent_get_input(server);

	if (exchange->route.to_proxy && !exchange->reply_began)
		report_proxy_login_failure(exchange, reply);
	exchange->reply_began = true;
	if (exchange->client_ended)
		connection_note_half_closed(exchange->connection, evict, exchange);

	bufferevent_write_buffer(exchange->client, reply);
	if (backlog(exchange->client) >= BACKLOG_MAX)
		bufferevent_disable(server, EV_READ);
}

static void on_reply_sent(struct bufferevent *client, void *argument)
{
	struct exchange *exchange = argument;

	(void)client;
	if (exchange->server)
		bufferevent_enable(exchange->server, EV_READ);
	else
		close_client_when_sent(exchange);
}

/*
 * A proxy is told of a half-close, as any other server is. With a secret's server, a client that closes has given up
 * on its reply, and the connection ends so that the server stops making one at the user's cost.
 */
static void on_client_event(struct bufferevent *client, short what, void *argument)
{
	struct exchange *exchange = argument;
	const bool reply_is_owed = exchange->server ? exchange->route.to_proxy : backlog(client) > 0;

	exchange->client_ended = true;
	if (!(what & BEV_EVENT_EOF) || !reply_is_owed) {
		finish(exchange);
		return;
	}
	connection_note_half_closed(exchange->connection, evict, exchange);
	if (exchange->server && !backlog(exchange->server))
		on_request_sent(exchange->server, exchange);
}

static void accept_requests(struct exchange *exchange)
{
	exchange->handshake_refusal = NULL;
	bufferevent_set_timeouts(exchange->server, NULL, NULL);
	report_allowed(&exchange->connection->subject);
	bufferevent_enable(exchange->client, EV_READ);
}

static void on_server_event(struct bufferevent *server, short what, void *argument)
{
	struct exchange *exchange = argument;

	if (what & BEV_EVENT_CONNECTED) {
		accept_requests(exchange);
	} else if (exchange->handshake_refusal) {
		refuse(exchange, exchange->handshake_refusal(server));
	} else {
		exchange->cut_short = exchange->route.to_proxy && what & BEV_EVENT_ERROR;
		on_reply_bytes(server, exchange);
		begin_closing(exchange);
	}
}

/* The caller fills in the route. */
static struct exchange *exchange_new(struct connection *connection, struct bufferevent *server)
{
	struct exchange *exchange = allocate(sizeof(*exchange));

	exchange->connection = connection;
	exchange->server = server;
	exchange->client = stream_new(connection->client);
	requests_begin(&exchange->requests, &exchange->route, bufferevent_get_output(server));

	bufferevent_setcb(exchange->client, on_request_bytes, on_reply_sent, on_client_event, exchange);
	bufferevent_setcb(server, on_reply_bytes, on_request_sent, on_server_event, exchange);
	bufferevent_enable(server, EV_READ);
	return exchange;
}

void exchange_with_tls_server(struct connection *connection, struct bufferevent *server,
			      handshake_refusal_fn *handshake_refusal)
{
	const struct timeval limit = { .tv_sec = HANDSHAKE_SECONDS };
	struct exchange *exchange = exchange_new(connection, server);

	exchange->route = *connection->route;
	exchange->handshake_refusal = handshake_refusal;
	bufferevent_set_timeouts(server, &limit, &limit);
	bufferevent_enable(server, EV_WRITE);
}

void exchange_with_proxy(struct connection *connection, int proxy)
{
	const struct pattern server = subject_pattern(&connection->subject);
	const char *credential = gateway.proxy->http->authorization;
	struct exchange *exchange = exchange_new(connection, stream_new(proxy));

	void *mark = arena_mark();
	snprintf(exchange->authority, sizeof(exchange->authority), "%s", url_authority(&server, HTTP_PORT));
	arena_release(mark);

	exchange->route = (struct route){ .url = { server, exchange->authority, .path = "" },
					  .header = credential ? PROXY_AUTHORIZATION : NULL,
					  .credential = credential,
					  .to_proxy = true };
	accept_requests(exchange);
}
