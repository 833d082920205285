#include "gateway/relay.h"

#include <errno.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "gateway/sockets.h"
#include "net/tls_hello.h"

enum {
	/* After this many steps a busy connection lets the others have a turn. */
	STEPS_PER_TURN = 16,

	/* How long half a hello, or the last bytes from a failed peer, may wait without any progress. */
	PATIENCE_SECONDS = 30,
};

static struct relay_end *other(struct relay_end *end)
{
	return end == &end->relay->client ? &end->relay->server : &end->relay->client;
}

static void finish(struct relay *relay, bool cleanly)
{
	struct relay_end *ends[] = { &relay->client, &relay->server };

	array_each (end, ends) {
		event_free((*end)->ready);
		flow_abandon(&(*end)->flow);
		if (cleanly)
			close((*end)->flow.from);
		else
			socket_reset((*end)->flow.from);
	}
	event_free(relay->timer);
	relay->done(relay);
}

/* Nothing more can go to a failed socket, but what it sent before is still passed on. */
static void note_failure(struct relay_end *end, int error)
{
	if (!end->error)
		end->error = error;
	other(end)->ended = true;
}

static void note_end(struct relay_end *end)
{
	end->ended = true;
	if (!other(end)->ended)
		shutdown(end->flow.to, SHUT_WR);
}

static void pump(struct relay_end *end)
{
	for (int steps = 0; !end->ended; steps++) {
		if (steps == STEPS_PER_TURN) {
			end->relay->yielded = true;
			return;
		}

		enum flow_step step = flow_step(&end->flow);
		end->receiver_full = step == FLOW_FULL;
		if (step == FLOW_DRY || step == FLOW_FULL)
			return;
		if (step == FLOW_SENDER_FAILED) {
			note_failure(end, errno);
			end->ended = true;
		} else if (step == FLOW_RECEIVER_FAILED) {
			note_failure(other(end), errno);
			end->relay->yielded = true; /* to come back for what the receiver had sent */
		} else if (step == FLOW_END) {
			note_end(end);
		}
	}
}

/* A reset would discard what is still unsent. The poll makes the kernel wake us when that has gone. */
static bool is_flushed(const struct relay_end *end)
{
	struct pollfd socket = { .fd = end->flow.from, .events = POLLOUT };
	int unsent = 0;

	setsockopt(socket.fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){ 1 }, sizeof(int));
	poll(&socket, 1, 0);
	return end->error || ioctl(socket.fd, SIOCOUTQNSD, &unsent) < 0 || unsent == 0;
}

static void finish_after_failure(struct relay_end *failed)
{
	if (!is_flushed(other(failed)))
		return;
	/* EPIPE says that the peer had closed in good order before it refused more. */
	if (failed->error == EPIPE)
		shutdown(failed->flow.to, SHUT_WR);
	finish(failed->relay, false);
}

static struct relay_end *failed_end(struct relay *relay)
{
	if (relay->client.error)
		return &relay->client;
	return relay->server.error ? &relay->server : NULL;
}

static void wake_in(struct relay *relay, int seconds)
{
	evtimer_add(relay->timer, &(struct timeval){ .tv_sec = seconds });
}

/* Ends every callback, since it may free the relay. */
static void conclude(struct relay *relay)
{
	struct relay_end *failed = failed_end(relay);

	if (relay->aborted) {
		finish(relay, false);
		return;
	}
	if (relay->yielded || failed)
		wake_in(relay, relay->yielded ? 0 : PATIENCE_SECONDS);
	if (!relay->client.ended || !relay->server.ended)
		return;
	if (failed)
		finish_after_failure(failed);
	else
		finish(relay, true);
}

/* The bytes stay in the socket's queue, and are relayed like any others once they have passed. */
static void inspect(struct relay *relay)
{
	static uint8_t first[TLS_HELLO_MAX];

	ssize_t size = recv(relay->client.flow.from, first, sizeof(first), MSG_PEEK);
	if (size < 0 && errno == EAGAIN)
		return;
	if (size == 0) {
		note_end(&relay->client);
		return;
	}

	enum inspection result = size < 0 ? INSPECTION_FAILED : relay->inspect(relay, first, (size_t)size);
	if (result == INSPECTION_PASSED)
		relay->inspect = NULL;
	else if (result == INSPECTION_NEEDS_MORE)
		wake_in(relay, PATIENCE_SECONDS);
	else
		relay->aborted = true;
}

static void advance(struct relay_end *end)
{
	struct relay *relay = end->relay;

	if (end == &relay->client && relay->inspect && !end->ended)
		inspect(relay);
	if (end == &relay->server || !relay->inspect)
		pump(end);
}

/* Nobody reads a socket that has ended, so nobody else would see it fail. */
static void check_ended(struct relay_end *end)
{
	int error = 0;

	getsockopt(end->flow.from, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) });
	if (error)
		note_failure(end, error);
}

static void on_ready(int fd, short what, void *argument)
{
	struct relay_end *end = argument;

	(void)fd;
	if (end->ended)
		check_ended(end);
	else if (what & EV_READ && !end->receiver_full)
		advance(end);
	if (what & EV_WRITE && other(end)->receiver_full)
		advance(other(end));
	conclude(end->relay);
}

static void on_timer(int fd, short what, void *argument)
{
	struct relay *relay = argument;

	(void)fd, (void)what;
	if (relay->yielded) {
		relay->yielded = false;
		advance(&relay->client);
		advance(&relay->server);
	} else if (relay->inspect || failed_end(relay)) {
		relay->aborted = true;
	}
	conclude(relay);
}

void relay_start(struct relay *relay, int client, int server)
{
	relay->client = (struct relay_end){ .relay = relay, .flow = { .from = client, .to = server } };
	relay->server = (struct relay_end){ .relay = relay, .flow = { .from = server, .to = client } };
	relay->timer = timer_new(on_timer, relay);

	/* The request is usually there already, and the server can work on it while we do the rest. */
	advance(&relay->client);
	relay->client.ready = watch(client, EV_READ | EV_WRITE | EV_ET, on_ready, &relay->client);
	relay->server.ready = watch(server, EV_READ | EV_WRITE | EV_ET, on_ready, &relay->server);
	conclude(relay);
}

void relay_cut(struct relay *relay)
{
	if (relay->timer)
		finish(relay, false);
}
