/* Joins two sockets. A half-close passes as a half-close, and a reset as a reset, each after the last byte. */
#pragma once

#include <stdint.h>

#include "gateway/flow.h"
#include "gateway/gateway.h"

enum inspection {
	INSPECTION_PASSED,
	INSPECTION_NEEDS_MORE,
	INSPECTION_FAILED,
};

/* A socket, and the flow of what it sends. */
struct relay_end {
	struct relay *relay;
	struct event *ready;
	struct flow flow;
	bool receiver_full, ended;
	int error; /* with which this socket failed */
};

struct relay {
	/* Unless it is NULL, the server gets nothing until this has passed the client's first bytes. */
	enum inspection (*inspect)(struct relay *relay, const uint8_t *data, size_t size);

	/* Called when both sockets have been closed. */
	void (*done)(struct relay *relay);

	struct relay_end client, server;
	struct event *timer;
	bool yielded, aborted;
};

/* The caller sets the two functions, in a zeroed struct. `done` may be called before this returns. */
void relay_start(struct relay *relay, int client, int server);

/* Resets both sockets, if the relay has started. */
void relay_cut(struct relay *relay);
