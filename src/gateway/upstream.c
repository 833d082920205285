#include "gateway/upstream.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#include "gateway/gateway.h"
#include "gateway/names.h"
#include "net/gateway_protocol.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/text.h"

enum {
	REPLY_MILLISECONDS = 30000,
	REPLY_MAX = 4096,
};

struct upstream {
	struct dial *caller;
	struct name_waiter waiter;
	struct dial to_proxy;

	bool tunnels;
	struct pattern target;
	char reply[REPLY_MAX + 1];
	size_t reply_size;
};

/* `failure` is NULL if the socket is ready for the caller. */
static void finish(struct upstream *upstream, int fd, const char *failure)
{
	struct dial *caller = upstream->caller;

	if (failure)
		close_fd(&fd);
	free(upstream);
	caller->failure = failure;
	caller->done(caller, fd);
}

/* Only the three digits of the proxy's status go into the reason, since the rest is text from outside. */
static void judge_reply(struct upstream *upstream, int fd)
{
	const char *status = upstream->reply + strlen("HTTP/1.1 ");
	char reason[sizeof(REFUSED_PROXY_STATUS "000")];

	if (fnmatch("HTTP/1.[01] [1-5][0-9][0-9]*", upstream->reply, 0) != 0) {
		finish(upstream, fd, REFUSED_PROXY_UNREACHABLE);
		return;
	}
	snprintf(reason, sizeof(reason), REFUSED_PROXY_STATUS "%.3s", status);
	finish(upstream, fd, status[0] == '2' ? NULL : reason);
}

/* Reads a byte at a time, since what follows the proxy's reply comes from the server and belongs to the relay. */
static void on_reply(int fd, short what, void *argument)
{
	struct upstream *upstream = argument;

	while (what & EV_READ && upstream->reply_size < REPLY_MAX) {
		ssize_t size = recv(fd, &upstream->reply[upstream->reply_size], 1, 0);

		if (size < 0 && errno == EAGAIN) {
			wait_once(fd, EV_READ, REPLY_MILLISECONDS, on_reply, upstream);
			return;
		}
		if (size <= 0)
			break;
		upstream->reply_size++;
		if (text_ends_with(upstream->reply, "\n\r\n") || text_ends_with(upstream->reply, "\n\n")) {
			judge_reply(upstream, fd);
			return;
		}
	}
	finish(upstream, fd, REFUSED_PROXY_UNREACHABLE);
}

static bool send_connect(int fd, const struct pattern *target)
{
	void *mark = arena_mark();
	const char *authority = pattern_text(target);
	const char *credential = gateway.proxy->https->authorization;
	const char *login = credential ? arena_printf(PROXY_AUTHORIZATION ": %s\r\n", credential) : "";
	const char *request = arena_printf("CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", authority, authority, login);
	bool sent = send(fd, request, strlen(request), 0) == (ssize_t)strlen(request);

	arena_release(mark);
	return sent;
}

static void on_connected(struct dial *dial, int fd)
{
	struct upstream *upstream = container_of(dial, struct upstream, to_proxy);

	if (fd >= 0 && !upstream->tunnels)
		finish(upstream, fd, NULL);
	else if (fd >= 0 && send_connect(fd, &upstream->target))
		wait_once(fd, EV_READ, REPLY_MILLISECONDS, on_reply, upstream);
	else
		finish(upstream, fd, REFUSED_PROXY_UNREACHABLE);
}

static void on_resolved(struct name_waiter *waiter, const struct name *name)
{
	struct upstream *upstream = container_of(waiter, struct upstream, waiter);

	upstream->to_proxy.addresses = name->resolution.addresses;
	dial_start(&upstream->to_proxy);
}

static void dial_proxy(struct upstream *upstream, struct dial *caller, const struct pattern *proxy)
{
	upstream->caller = caller;
	upstream->waiter.done = on_resolved;
	upstream->to_proxy = (struct dial){ .done = on_connected, .side = home_side(), .port = proxy->port };
	if (proxy->kind == PATTERN_HOST) {
		names_resolve(&proxy->name, &upstream->waiter);
		return;
	}
	addresses_add(&upstream->to_proxy.addresses, proxy->network);
	dial_start(&upstream->to_proxy);
}

void upstream_tunnel(struct dial *dial, const struct pattern *target)
{
	struct upstream *upstream = allocate(sizeof(*upstream));

	upstream->tunnels = true;
	upstream->target = *target;
	dial_proxy(upstream, dial, &gateway.proxy->https->address);
}

void upstream_connect(struct dial *dial)
{
	dial_proxy(allocate(sizeof(struct upstream)), dial, &gateway.proxy->http->address);
}
