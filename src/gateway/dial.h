/* Opens a connection without blocking, to the first address that answers. */
#pragma once

#include "gateway/resolver_files.h"
#include "gateway/sockets.h"

struct dial {
	/* Called once, maybe before dial_start returns. `server` is -1 if nothing answered. */
	void (*done)(struct dial *dial, int server);

	enum side side;
	struct addresses addresses;
	uint16_t port;

	size_t tried;        /* how many addresses were tried; the last of these is the one that answered */
	const char *failure; /* if a proxy is to blame, the reason for the audit log; valid only within `done` */
};

void dial_start(struct dial *dial);
