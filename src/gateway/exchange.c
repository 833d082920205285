#include "gateway/exchange.h"

#include <stdlib.h>
#include <sys/socket.h>

#include "gateway/tls.h"

enum {
	/* Reading from one side pauses while this much waits for the other. */
	BACKLOG_MAX = 64 << 10,

	HANDSHAKE_SECONDS = 30,
	PARTING_SECONDS = 30,
};

static const struct refusal untrusted = { "502 Bad Gateway", "untrusted-certificate" },
			    no_tls = { "502 Bad Gateway", "tls-failed" };

struct exchange {
	struct connection *connection;
	struct bufferevent *client, *server; /* the server is NULL once it has gone */
	struct requests requests;
	bool verified, client_ended;
};

static size_t backlog(struct bufferevent *stream)
{
	return evbuffer_get_length(bufferevent_get_output(stream));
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
	bufferevent_free(exchange->client);
	requests_end(&exchange->requests);
	connection_release(exchange->connection);
	free(exchange);
}

/* To close while the client still sends would be a reset, and might cost it our last words. */
static void part_when_sent(struct exchange *exchange)
{
	if (backlog(exchange->client))
		return;
	if (exchange->client_ended) {
		finish(exchange);
		return;
	}
	shutdown(bufferevent_getfd(exchange->client), SHUT_WR);
	bufferevent_set_timeouts(exchange->client, &(struct timeval){ .tv_sec = PARTING_SECONDS }, NULL);
}

static void part(struct exchange *exchange)
{
	drop_server(exchange);
	if (!exchange->client_ended)
		bufferevent_enable(exchange->client, EV_READ);
	part_when_sent(exchange);
}

static void refuse(struct exchange *exchange, const struct refusal *refusal)
{
	report_refused(&exchange->connection->subject, refusal->reason);
	evbuffer_add_printf(bufferevent_get_output(exchange->client),
			    "HTTP/1.1 %s\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n"
			    "agent-runc did not pass this request on to %s: %s\n",
			    refusal->status, exchange->requests.route->url.authority, refusal->reason);
	part(exchange);
}

static void on_request_bytes(struct bufferevent *client, void *argument)
{
	struct exchange *exchange = argument;
	struct evbuffer *input = bufferevent_get_input(client);
	size_t size = evbuffer_get_length(input);
	const struct refusal *refusal = NULL;

	if (exchange->server)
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

	(void)server;
	if (!exchange->client_ended)
		bufferevent_enable(exchange->client, EV_READ);
}

static void on_reply_bytes(struct bufferevent *server, void *argument)
{
	struct exchange *exchange = argument;

	bufferevent_write_buffer(exchange->client, bufferevent_get_input(server));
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
		part_when_sent(exchange);
}

/* A client that closes has given up on its reply, and the server should stop making one. */
static void on_client_event(struct bufferevent *client, short what, void *argument)
{
	struct exchange *exchange = argument;

	exchange->client_ended = true;
	if (!(what & BEV_EVENT_EOF) || exchange->server || !backlog(client))
		finish(exchange);
}

static void on_server_event(struct bufferevent *server, short what, void *argument)
{
	struct exchange *exchange = argument;

	if (what & BEV_EVENT_CONNECTED) {
		exchange->verified = true;
		bufferevent_set_timeouts(server, NULL, NULL);
		report_allowed(&exchange->connection->subject);
		bufferevent_enable(exchange->client, EV_READ);
	} else if (exchange->verified) {
		on_reply_bytes(server, exchange);
		part(exchange);
	} else {
		refuse(exchange, tls_was_untrusted(server) ? &untrusted : &no_tls);
	}
}

void exchange_start(struct connection *connection, int server, const struct route *route)
{
	const struct timeval patience = { .tv_sec = HANDSHAKE_SECONDS };
	struct exchange *exchange = allocate(sizeof(*exchange));

	exchange->connection = connection;
	exchange->server = tls_connect(server, &route->url.server);
	exchange->client = bufferevent_socket_new(gateway.events, connection->client, BEV_OPT_CLOSE_ON_FREE);
	if (!exchange->client)
		abort();
	requests_begin(&exchange->requests, route, bufferevent_get_output(exchange->server));

	bufferevent_setcb(exchange->client, on_request_bytes, on_reply_sent, on_client_event, exchange);
	bufferevent_setcb(exchange->server, on_reply_bytes, on_request_sent, on_server_event, exchange);
	bufferevent_set_timeouts(exchange->server, &patience, &patience);
	bufferevent_enable(exchange->server, EV_READ | EV_WRITE);
}
