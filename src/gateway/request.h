/*
 * Rewrites the HTTP/1.1 requests of one connection for the one server that gets a secret. No byte of
 * framing is passed on: each request is parsed and then written anew, so the server cannot see other
 * requests in the stream than we did. It knows nothing of sockets.
 */
#pragma once

#include <event2/buffer.h>
#include <http_parser.h>

#include "net/url.h"

enum {
	REQUEST_HEAD_MAX = 64 << 10
};

struct route {
	struct url url;
	const char *header;     /* the name of the header that carries the secret, or NULL for none */
	const char *credential; /* that header's whole value */
};

struct refusal {
	const char *status, *reason;
};

struct requests {
	const struct route *route;
	struct evbuffer *output;
	const struct refusal *refusal; /* once there is one, nothing more is written */

	/* Of the current request. */
	struct http_parser parser;
	struct evbuffer *target, *name, *value, *headers;
	bool has_value, in_body, chunked;
};

void requests_begin(struct requests *requests, const struct route *route, struct evbuffer *output);
void requests_end(struct requests *requests);

/* Takes the client's next bytes, cut anywhere. Returns NULL, or why the connection must end. */
const struct refusal *requests_feed(struct requests *requests, const char *data, size_t size);
