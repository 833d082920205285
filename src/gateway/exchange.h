/* Carries one client's requests to a route's server, and the replies back. Each side waits for the slower. */
#pragma once

#include "gateway/connection.h"
#include "gateway/request.h"

/* Takes over the connection and `server`, a connected socket. */
void exchange_start(struct connection *connection, int server, const struct route *route);
