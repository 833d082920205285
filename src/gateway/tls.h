/* TLS to a server whose certificate OpenSSL's default trust vouches for. */
#pragma once

#include <event2/bufferevent.h>

#include "net/pattern.h"

/* Reads the trusted certificates, which a confined gateway no longer can. */
int tls_prepare(void);

/* Takes over a connected socket. Nothing that is written to the result leaves until the server is verified. */
struct bufferevent *tls_connect(int fd, const struct pattern *server);

/* After an error: whether the certificate was to blame. */
bool tls_was_untrusted(struct bufferevent *stream);
