/*
 * A detached jail is an ordinary jail in the foreground of a pseudoterminal that nobody need be looking at:
 *
 *	sandbox attach <── socket ──> terminal holder <── pseudoterminal ──> runtime <── the jail's terminal
 *
 * The terminal holder keeps that pseudoterminal open, remembers the screen (screen.h), and serves one client at a time.
 * The runtime relays as it does for any terminal, so the holder sees only what has passed the runtime's filter. Whoever
 * reaches the socket can type in the sandbox, so it lies in the state directory, which only the user can enter.
 */
#pragma once

#include <sys/ioctl.h>

#include "container/container.h"

/* The holder's socket, in the state directory. */
#define DETACHED_SOCKET "terminal"

/* One message between the holder and a client. Only the used part of `data` is sent. */
struct detached_message {
	enum detached_type {
		DETACHED_TEXT,     /* typed or shown bytes, in either direction */
		DETACHED_SIZE,     /* from the client: a struct winsize */
		DETACHED_REDRAW,   /* from the client: the same, and a request for the screen so far */
		DETACHED_STARTED,  /* to the command that started the jail: the sandbox's name */
		DETACHED_EXITED,   /* to the client: the exit code, in one byte */
		DETACHED_REPLACED, /* to the client: another client has connected */
	} type;
	char data[8192];
};

/* Sends as many messages as `size` needs. Leaves the error message to the caller. */
int detached_send(int socket, enum detached_type type, const void *data, size_t size);

/* Returns the size of the data, or -1 once the peer has gone. */
ssize_t detached_receive(int socket, struct detached_message *message);

/* Forks the holder. Returns 1 in the new process that is to run the jail, and 0 with *client in this one, or -1. */
int detached_fork(const char *root, int *client);

/* What is left of a detached jail that ended with no client, until the user has seen it. */
struct detached_ending {
	uint32_t format;
	const char *name, *project;
	int32_t code;
	const char *output;
};
struct detached_endings LIST(struct detached_ending);

int detached_endings_list(const char *root, struct detached_endings *endings);
void detached_ending_forget(const char *root, const char *name);
