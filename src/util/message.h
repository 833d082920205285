/* Messages over Unix sockets, each of which may carry one descriptor. Each leaves the error message to its caller. */
#pragma once

#include "util/common.h"

/* `fd` is -1 for none. Never raises SIGPIPE. */
int message_send(int socket, const void *data, size_t size, int fd);

/* Returns the size, or 0 once the peer has closed. *fd is close-on-exec, or -1 if none came. */
ssize_t message_receive(int socket, void *data, size_t size, int *fd);

/* Connects to the socket at `path`, however long that is. `type` is SOCK_STREAM or the like. */
int message_connect(const char *path, int type);

/* Creates a socket called `name` in a directory. */
int message_bind(int directory, const char *name, int type);
