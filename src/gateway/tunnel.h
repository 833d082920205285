/* Opens a connection by way of gateway.proxy, with CONNECT. */
#pragma once

#include "gateway/dial.h"
#include "net/pattern.h"

/* Of `dial` it uses `done` alone. `target` gives a host or an address, and a port. */
void tunnel_start(struct dial *dial, const struct pattern *target);
