/* The sockets on which the gateway is reached. */
#pragma once

#include <event2/event.h>

#include "net/gateway_protocol.h"

/* Takes over a bound, non-blocking socket. Nothing is read from it until the event loop runs. */
int listener_add(enum listener_kind kind, uint16_t port, int fd);

/* Does the same for the control socket, whose connections `on_ready` accepts. */
int listener_add_control(int fd, event_callback_fn on_ready);

/* Accepts what is already waiting, and frees the ports. */
void listeners_close(void);
