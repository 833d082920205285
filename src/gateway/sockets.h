/*
 * The gateway's own sockets. The gateway lives in the network from which it dials out, so for a forwarded port on
 * the other side it keeps a child there, whose whole job is to make sockets.
 */
#pragma once

#include <stdbool.h>

enum side {
	SIDE_HOST,
	SIDE_SANDBOX,
};

/* Returns the side from which the gateway dials out. */
enum side home_side(void);

/* Says, before sockets_prepare, that sockets will be wanted on that side. */
void sockets_want(enum side side);

/* Starts the child that makes sockets, if one is needed, and moves the gateway to its home side. */
int sockets_prepare(void);

/* Returns a non-blocking TCP socket that the firewall lets out, or -1. */
int socket_on(enum side side, int family);

/* Makes the firewall let out a socket of the home side. */
int socket_exempt(int fd);

/* Closes with a reset, which no peer can take for a normal end. */
void socket_reset(int fd);
