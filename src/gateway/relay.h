/*
 * Joins two sockets. A half-close passes as a half-close, and a reset as a reset, each after the last byte.
 *
 * Bulk data is spliced through one of a few shared pipes. Small messages are copied, as is everything while stalled
 * peers hold all the pipes. Only the bytes that the receiver accepted leave the sender's queue, so a connection
 * needs no buffer of its own.
 */
#pragma once

#include <stdint.h>

#include "gateway/gateway.h"

enum inspection {
	INSPECTION_PASSED,
	INSPECTION_NEEDS_MORE,
	INSPECTION_FAILED,
};

/* One direction of a relay. */
struct flow {
	int from, to;
	struct pipe *pipe; /* held only while bytes wait in it */
	size_t waiting;    /* how many bytes are in the pipe */
	bool bulk;         /* whether the last copy was large */
};

/* A socket, and the flow of what it sends. */
struct relay_end {
	struct relay *relay;
	struct event *ready;
	struct flow flow;
	bool receiver_full, ended;
	int error; /* the errno with which this socket failed */
};

struct relay {
	/* If this is set, the server gets nothing until the function has passed the client's first bytes. */
	enum inspection (*inspect)(struct relay *relay, const uint8_t *data, size_t size);

	/* Called at each event after the client has sent its last byte. */
	void (*half_closed)(struct relay *relay);

	/* Called when both sockets have been closed. */
	void (*done)(struct relay *relay);

	struct relay_end client, server;
	struct event *timer;
	bool yielded, aborted;
};

/* The caller sets the callbacks, in a zeroed struct. `done` may be called before this returns. */
void relay_start(struct relay *relay, int client, int server);

/* Resets the client, and closes the server's socket in good order, so that it still gets what the client sent. */
void relay_evict(struct relay *relay);

/* Resets both sockets, if the relay has started. */
void relay_cut(struct relay *relay);
