/* The sockets on which the gateway is reached. A new kind is a row in the table in listeners.c. */
#pragma once

#include "net/gateway_protocol.h"

/* Takes over a bound, non-blocking socket. Nothing is read from it until the event loop runs. */
int listener_add(enum listener_kind kind, uint16_t port, int fd);

/* Accepts what is already waiting, and frees the ports. */
void listeners_close(void);
