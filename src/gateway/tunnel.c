#include "gateway/tunnel.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "gateway/gateway.h"
#include "gateway/names.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/text.h"

enum {
	REPLY_SECONDS = 30,
	REPLY_MAX = 4096,
};

struct tunnel {
	struct dial *caller;
	struct pattern target;
	struct name_waiter waiter;
	struct dial to_proxy;
	char reply[REPLY_MAX + 1];
	size_t reply_size;
};

static void finish(struct tunnel *tunnel, int fd, bool opened)
{
	struct dial *caller = tunnel->caller;

	if (!opened)
		close_fd(&fd);
	free(tunnel);
	caller->done(caller, fd);
}

/* A byte at a time, since what follows the reply is the server's. */
static void on_reply(int fd, short what, void *argument)
{
	struct tunnel *tunnel = argument;

	while (what & EV_READ && tunnel->reply_size < REPLY_MAX) {
		ssize_t size = recv(fd, &tunnel->reply[tunnel->reply_size], 1, 0);

		if (size < 0 && errno == EAGAIN) {
			wait_once(fd, EV_READ, REPLY_SECONDS, on_reply, tunnel);
			return;
		}
		if (size <= 0)
			break;
		tunnel->reply_size++;
		if (text_ends_with(tunnel->reply, "\n\r\n") || text_ends_with(tunnel->reply, "\n\n")) {
			finish(tunnel, fd, fnmatch("HTTP/1.[01] 2[0-9][0-9]*", tunnel->reply, 0) == 0);
			return;
		}
	}
	finish(tunnel, fd, false);
}

static bool send_request(int fd, const struct pattern *target)
{
	void *mark = arena_mark();
	const char *authority = pattern_text(target);
	const char *request = arena_printf("CONNECT %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", authority, authority,
					   gateway.proxy->authorization);
	bool sent = send(fd, request, strlen(request), 0) == (ssize_t)strlen(request);

	arena_release(mark);
	return sent;
}

static void on_connected(struct dial *dial, int fd)
{
	struct tunnel *tunnel = container_of(dial, struct tunnel, to_proxy);

	if (fd >= 0 && send_request(fd, &tunnel->target))
		wait_once(fd, EV_READ, REPLY_SECONDS, on_reply, tunnel);
	else
		finish(tunnel, fd, false);
}

static void on_resolved(struct name_waiter *waiter, const struct name *name)
{
	struct tunnel *tunnel = container_of(waiter, struct tunnel, waiter);

	tunnel->to_proxy.addresses = name->resolution.addresses;
	dial_start(&tunnel->to_proxy);
}

void tunnel_start(struct dial *dial, const struct pattern *target)
{
	const struct pattern *proxy = &gateway.proxy->server;
	struct tunnel *tunnel = allocate(sizeof(*tunnel));

	tunnel->caller = dial;
	tunnel->target = *target;
	tunnel->waiter.done = on_resolved;
	tunnel->to_proxy = (struct dial){ .done = on_connected, .side = home_side(), .port = proxy->port };
	if (proxy->kind == PATTERN_HOST) {
		names_resolve(&proxy->name, &tunnel->waiter);
		return;
	}
	addresses_add(&tunnel->to_proxy.addresses, proxy->network);
	dial_start(&tunnel->to_proxy);
}
