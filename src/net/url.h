/* The URL to which a secret may be sent: https://HOST[:PORT][/PATH]. */
#pragma once

#include "net/pattern.h"

enum {
	HTTP_PORT = 80,
	HTTPS_PORT = 443,
};

struct url {
	struct pattern server; /* a host or one address, with its port */
	const char *authority; /* as a Host header has it */
	const char *path;      /* "" if there is none */
};

/* A failure never quotes the text, which may hold a password. */
int url_parse(const char *text, struct url *url);

/* Returns the value of a Host header for that server, in the arena. The default port is left out. */
const char *url_authority(const struct pattern *server, uint16_t default_port);

/* Returns the canonical spelling of the URL, in the arena. */
char *url_text(const struct url *url);
