/*
 * Rewrites the HTTP requests of one connection for the one server that they may reach. No byte of framing is
 * passed on: llhttp parses each request and we write it anew, so the receiver cannot find other requests in the
 * stream than we did. This module does no I/O.
 */
#pragma once

#include <event2/buffer.h>
#include <llhttp.h>

#include "net/url.h"

enum {
	REQUEST_HEAD_MAX = 64 << 10
};

/* Where requests go, and the credential that is added to each. */
struct route {
	struct url url;
	const char *header;     /* the name of the header that carries the credential, or NULL for none */
	const char *credential; /* the whole value of that header */

	/*
	 * The receiver is a forwarding proxy, which could reach any host. It gets an absolute URL, and only the
	 * connection's first request, marked "Connection: close", so that no body can pass for a second request.
	 */
	bool to_proxy;
};

struct refusal {
	const char *status; /* for the reply to the client */
	const char *reason; /* for the audit log */
};

struct requests {
	const struct route *route;
	struct evbuffer *output;
	const struct refusal *refusal; /* once this is set, nothing more is written */
	bool complete;                 /* the one request for a proxy has been written, and the rest is ignored */

	/* The state of the current request. */
	llhttp_t parser;
	struct evbuffer *target, *name, *value, *headers;
	size_t head_size;
	bool in_body, chunked;
};

void requests_begin(struct requests *requests, const struct route *route, struct evbuffer *output);
void requests_end(struct requests *requests);

/* Takes the client's next bytes, which may be cut anywhere. Returns NULL, or why the connection must end. */
const struct refusal *requests_feed(struct requests *requests, const char *data, size_t size);

/* Whether a stream's first bytes are an HTTP/1 request for a path, with no wish to switch to WebSocket. */
bool request_is_plain_http(const char *start);
