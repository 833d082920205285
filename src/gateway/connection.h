/* An accepted connection, from then until both of its sockets are closed. Each kind of listener steers it. */
#pragma once

#include "gateway/dial.h"
#include "gateway/names.h"
#include "gateway/relay.h"
#include "gateway/report.h"

struct connection {
	int client;
	bool inward; /* the sandbox is the server */
	struct connection *next, **link;

	/* Where it is bound, for the audit log. What it points to lasts as long as the connection. */
	struct subject subject;
	struct address address;
	struct host_name listed_name;

	struct name_waiter waiter;
	struct dial dial;
	struct relay relay;

	/* For a secret: its server needs no rule to allow it, and `carry` takes the place of the relay. */
	const struct route *route;
	void (*carry)(struct connection *connection, int server);
};

/* Makes room for as many connections as the stated limit, or as the limit on descriptors permits. */
void connections_prepare(void);

/* Whether anything that the sandbox sent has yet to be passed on. */
bool connections_have_more(void);

/* Resets the connections that have, so that no peer takes part of a stream for the whole. */
void connections_cut(void);

/* Takes over `client`. Past the limit it resets that, and returns NULL. */
struct connection *connection_new(int client);

/* Frees a connection whose sockets have been closed. */
void connection_release(struct connection *connection);

/* Reports, resets the client and frees the connection. */
void connection_refuse(struct connection *connection, const char *reason);

/* Dials the addresses in connection->dial, then relays. */
void connection_dial(struct connection *connection, enum side side);

/* The same through the upstream proxy, which is given the subject's name if it has one. */
void connection_tunnel(struct connection *connection);
