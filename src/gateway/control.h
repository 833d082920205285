/* Takes the runtime's orders, as net/gateway_protocol.h describes them. */
#pragma once

/* Obeys all that comes on `socket`, up to ORDER_BEGIN. */
int control_read_setup(int socket);

/* An event callback, for the control socket. */
void control_on_connection(int socket, short what, void *argument);
