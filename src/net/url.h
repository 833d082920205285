/* Where a secret may go: https://HOST[:PORT][/PATH]. */
#pragma once

#include "net/pattern.h"

struct url {
	struct pattern server; /* a host or one address, with its port */
	const char *authority; /* as a Host header has it */
	const char *path;      /* "" if there is none */
};

/* A failure never quotes the text, which may hold a password. */
int url_parse(const char *text, struct url *url);

/* Its one spelling, in the arena. */
char *url_text(const struct url *url);
