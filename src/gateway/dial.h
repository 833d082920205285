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

	size_t tried; /* how many of the addresses; the last of these is the one that answered */
};

void dial_start(struct dial *dial);
