/*
 * Carries one client's HTTP requests to a secret's server or to a forwarding proxy, and the replies back. Requests are
 * rewritten by request.h, and replies pass as they come. Reading from one side pauses while the other is behind.
 */
#pragma once

#include <event2/bufferevent.h>

#include "gateway/connection.h"
#include "gateway/request.h"

/* Says why a TLS handshake with the server failed. */
typedef const struct refusal *handshake_refusal_fn(struct bufferevent *server);

/* Takes over the connection and `server`, whose handshake is under way. Requests follow connection->route. */
void exchange_with_tls_server(struct connection *connection, struct bufferevent *server,
			      handshake_refusal_fn *handshake_refusal);

/* Takes over the connection and `proxy`, a socket connected to the proxy for plain HTTP. */
void exchange_with_proxy(struct connection *connection, int proxy);
