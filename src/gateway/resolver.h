/*
 * Asks the real resolver about one name, without blocking. Every lookup has a c-ares channel of its own,
 * so it uses the current resolv.conf and a fresh source port.
 */
#pragma once

#include "gateway/resolver_files.h"
#include "net/dns.h"

struct resolution {
	enum dns_code code;         /* DNS_OK, DNS_NO_SUCH_NAME or DNS_SERVER_FAILURE */
	struct addresses addresses; /* IPv4 first */
	int seconds;                /* how long the addresses may be cached */
};

typedef void resolved_fn(void *context, const struct resolution *resolution);

int resolver_prepare(void);

/*
 * Calls `done` once, maybe before it returns. With `search`, a name that is unknown as it stands is tried in the search
 * domains.
 */
void resolver_look_up(const struct host_name *name, bool search, resolved_fn *done, void *context);
