/* Judges the connections that the firewall has redirected to the gateway, and leads the allowed ones out. */
#pragma once

#include "gateway/connection.h"

/* Checks the name and port, resolves the name, checks its addresses, dials only those, and checks any TLS hello. */
void egress_serve(struct connection *connection, uint16_t unused);

/* Does the same for a secret's server, which needs no rule to allow it. A denial still wins. */
void egress_serve_granted(struct connection *connection, const struct pattern *server);
