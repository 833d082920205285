/* Connections that the firewall has sent to us in place of their destination. */
#pragma once

#include "gateway/connection.h"

/* Checks the name and port, resolves, checks the addresses, dials those very ones, and checks a TLS hello. */
void egress_serve(struct connection *connection, uint16_t unused);

/* The same for a secret's server, which the policy has granted as if it were allowed. A denial still wins. */
void egress_serve_granted(struct connection *connection, const struct pattern *server);
