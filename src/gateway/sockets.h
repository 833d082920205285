/*
 * The gateway's own sockets. It lives in the network from which it dials out, so for a forwarded port on
 * the other side it keeps a child there, whose whole job is to make sockets.
 */
#pragma once

#include <stdbool.h>

enum side {
	SIDE_HOST,
	SIDE_SANDBOX,
};

/* The side from which the gateway dials out. */
enum side home_side(void);

/* Says, before sockets_settle, that sockets will be wanted on that side. */
void sockets_want(enum side side);

/* Starts that child if it is wanted, and moves to the home side. */
int sockets_settle(void);

/* A non-blocking TCP socket that the firewall lets out, or -1. */
int socket_on(enum side side, int family);

/* Makes the firewall let out a socket of the home side. */
int socket_exempt(int fd);

/* Closes with a reset, which no peer can take for a normal end. */
void socket_reset(int fd);
