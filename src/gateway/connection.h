/* An accepted connection, from then until both of its sockets are closed. */
#pragma once

#include "gateway/dial.h"
#include "gateway/names.h"
#include "gateway/relay.h"
#include "gateway/report.h"

struct connection {
	int client;
	bool inward; /* the sandbox is the server */
	struct connection *next, **link;

	/* The destination, for the audit log. What the subject points to lasts as long as the connection. */
	struct subject subject;
	struct address address;
	struct host_name listed_name;

	struct name_waiter waiter;
	struct dial dial;
	struct relay relay;

	/* Set for a secret, whose server needs no rule to allow it. */
	const struct route *route;

	/* If this is set, it takes over once the server has answered, in place of the relay. */
	void (*carry)(struct connection *connection, int server);

	/* See connection_note_half_closed. */
	void (*evict)(void *carrier);
	void *carrier;
	int64_t quiet_since;
};

/* Sets the limit on connections, which is lower than the documented one if there are too few descriptors. */
void connections_prepare(void);

/* Whether anything that the sandbox sent has yet to be passed on. */
bool connections_have_more(void);

/* Resets each connection with bytes yet to be passed on, so that no peer takes a part of a stream for the whole. */
void connections_cut(void);

/* Takes over `client`. If there is no room, it resets the client and returns NULL. */
struct connection *connection_new(int client);

/*
 * Call this at each event after the client has sent its last byte. TCP does not tell whether such a client still waits
 * for an answer or has closed its socket. So the connection stays while there is room; when there is none, the one
 * that has been quiet for longest is ended with evict(carrier), which must release it.
 */
void connection_note_half_closed(struct connection *connection, void (*evict)(void *carrier), void *carrier);

/* Frees a connection whose sockets have been closed. */
void connection_release(struct connection *connection);

/* Reports the refusal, resets the client and frees the connection. */
void connection_refuse(struct connection *connection, const char *reason);

/* Dials the addresses in connection->dial, then relays. */
void connection_dial(struct connection *connection, enum side side);
