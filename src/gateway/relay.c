#include "gateway/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "gateway/sockets.h"
#include "net/tls_hello.h"
#include "util/cleanup.h"

enum {
	/* After this many steps a busy connection lets the others have a turn. */
	STEPS_PER_TURN = 16,

	/* How long half a hello, or the last bytes from a failed peer, may wait without any progress. */
	STALL_SECONDS = 30,

	/* Together the pipes stay well below 64 MiB, beyond which the kernel shrinks all of a user's new pipes. */
	PIPE_COUNT = 8,
	PIPE_SIZE = 512 * 1024,
	COPY_SIZE = 64 * 1024,

	/* Fewer bytes than this are quicker to copy than to pass through a pipe. */
	BULK_SIZE = 16 * 1024,
};

enum flow_step {
	FLOW_MOVED,
	FLOW_DRY,  /* the sender has nothing more for now */
	FLOW_FULL, /* the receiver takes nothing more for now */
	FLOW_END,
	FLOW_SENDER_FAILED, /* errno has the cause, for both kinds of failure */
	FLOW_RECEIVER_FAILED,
};

enum ending {
	CLOSE_BOTH,
	RESET_CLIENT,
	RESET_BOTH,
};

static struct pipe {
	int ends[2];
	bool open, taken;
} pipes[PIPE_COUNT];

static struct pipe *take_pipe(void)
{
	array_each (pipe, pipes) {
		if (pipe->taken)
			continue;
		if (!pipe->open) {
			if (pipe2(pipe->ends, O_NONBLOCK | O_CLOEXEC) < 0)
				return NULL;
			fcntl(pipe->ends[0], F_SETPIPE_SZ, PIPE_SIZE);
		}
		pipe->open = true;
		pipe->taken = true;
		return pipe;
	}
	return NULL;
}

/* Gives the pipe back, and drops whatever still waits in it. */
static void flow_abandon(struct flow *flow)
{
	if (!flow->pipe)
		return;
	/* A pipe that is not empty is closed, so that no other connection gets its bytes. */
	if (flow->waiting) {
		close_fd(&flow->pipe->ends[0]);
		close_fd(&flow->pipe->ends[1]);
		flow->pipe->open = false;
	}
	flow->pipe->taken = false;
	flow->pipe = NULL;
	flow->waiting = 0;
}

static enum flow_step nothing_read(ssize_t result)
{
	if (result == 0)
		return FLOW_END;
	return errno == EAGAIN ? FLOW_DRY : FLOW_SENDER_FAILED;
}

static enum flow_step nothing_written(void)
{
	return errno == EAGAIN ? FLOW_FULL : FLOW_RECEIVER_FAILED;
}

/* Peeks first, and then takes from the sender's queue only the bytes that the receiver accepted. */
static enum flow_step copy(struct flow *flow)
{
	static char buffer[COPY_SIZE];

	ssize_t size = recv(flow->from, buffer, sizeof(buffer), MSG_PEEK);
	if (size <= 0)
		return nothing_read(size);
	flow->bulk = size >= BULK_SIZE;
	size = send(flow->to, buffer, (size_t)size, 0);
	if (size < 0)
		return nothing_written();
	return recv(flow->from, buffer, (size_t)size, MSG_TRUNC) == size ? FLOW_MOVED : FLOW_SENDER_FAILED;
}

static enum flow_step flow_step(struct flow *flow)
{
	if (!flow->pipe) {
		flow->pipe = flow->bulk ? take_pipe() : NULL;
		if (!flow->pipe)
			return copy(flow);

		ssize_t size = splice(flow->from, NULL, flow->pipe->ends[1], NULL, PIPE_SIZE, SPLICE_F_NONBLOCK);
		if (size <= 0) {
			flow_abandon(flow);
			if (size < 0 && errno != EAGAIN)
				return FLOW_SENDER_FAILED;
			/* splice stops short at an urgent byte, so only a plain read can tell that the stream is dry.
			 */
			return copy(flow);
		}
		flow->waiting = (size_t)size;
	}

	ssize_t size = splice(flow->pipe->ends[0], NULL, flow->to, NULL, flow->waiting, SPLICE_F_NONBLOCK);
	if (size < 0)
		return nothing_written();
	flow->waiting -= (size_t)size;
	if (!flow->waiting)
		flow_abandon(flow);
	return FLOW_MOVED;
}

static struct relay_end *other(struct relay_end *end)
{
	return end == &end->relay->client ? &end->relay->server : &end->relay->client;
}

static void finish(struct relay *relay, enum ending ending)
{
	struct relay_end *ends[] = { &relay->client, &relay->server };

	array_each (end, ends) {
		event_free((*end)->ready);
		flow_abandon(&(*end)->flow);
		if (ending == CLOSE_BOTH || (ending == RESET_CLIENT && *end == &relay->server))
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

/* A reset would discard what is still unsent. The poll makes the kernel wake us once all has been sent. */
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
	finish(failed->relay, RESET_BOTH);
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

/* Decides whether the relay goes on. It may free the relay, so it comes last in every callback. */
static void conclude(struct relay *relay)
{
	struct relay_end *failed = failed_end(relay);

	if (relay->aborted) {
		finish(relay, RESET_BOTH);
		return;
	}
	if (relay->yielded)
		wake_in(relay, 0);
	else if (failed)
		wake_in(relay, STALL_SECONDS);
	if (relay->client.ended)
		relay->half_closed(relay);
	if (!relay->client.ended || !relay->server.ended)
		return;
	if (failed)
		finish_after_failure(failed);
	else
		finish(relay, CLOSE_BOTH);
}

/* Shows the client's first bytes to relay->inspect. They stay in the socket's queue, and are relayed if they pass. */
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
		wake_in(relay, STALL_SECONDS);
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

/* A socket that has ended is no longer read, so we must ask for its error. */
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

void relay_evict(struct relay *relay)
{
	finish(relay, RESET_CLIENT);
}

void relay_cut(struct relay *relay)
{
	if (relay->timer)
		finish(relay, RESET_BOTH);
}
