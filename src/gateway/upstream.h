/* Connects to an upstream proxy. Both functions report through the `done` and `failure` of `dial`, and use no more. */
#pragma once

#include "gateway/dial.h"
#include "net/pattern.h"

/* Opens a tunnel with CONNECT through the proxy for HTTPS. `target` gives a host or an address, and a port. */
void upstream_tunnel(struct dial *dial, const struct pattern *target);

/* Connects to the proxy for plain HTTP, and sends nothing. */
void upstream_connect(struct dial *dial);
