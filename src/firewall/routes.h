/* A packet meets the firewall only if it has a route, so what is to be redirected is routed to loopback. */
#pragma once

#include <stdbool.h>

/*
 * Runs in the container's network. A jail gets a route for everything; an engine's container for the stand-in
 * addresses alone, which its own routes may not cover. Routes that are there already are no failure.
 */
int firewall_add_routes(bool loopback_only);
