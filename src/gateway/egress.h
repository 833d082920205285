/* Connections that the firewall has sent to us in place of their destination. */
#pragma once

#include "gateway/connection.h"

/* Checks the name and port, resolves, checks the addresses, dials those very ones, and checks a TLS hello. */
void egress_serve(struct connection *connection, uint16_t unused);
