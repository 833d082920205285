/* Takes the runtime's control messages, as net/gateway_protocol.h describes them. */
#pragma once

/* Applies every message that comes on `socket`, up to CONTROL_BEGIN. */
int control_read_setup(int socket);
