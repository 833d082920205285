/* The upstream proxy that HTTPS_PROXY and NO_PROXY describe. */
#pragma once

#include "net/rules.h"
#include "util/list.h"

struct proxy {
	struct pattern server;     /* a host or an address, with its port */
	const char *authorization; /* a whole header line, or "" */
	struct rules bypassed;
};

/* The variables that proxy_from_environment reads, as NAME=VALUE, of those that are set. */
struct strings proxy_environment(void);

/* *proxy is NULL if none is set. A failure never quotes the URL, which may hold a password. */
int proxy_from_environment(struct proxy **proxy);

/* `url` is [http://][USER:PASSWORD@]HOST[:PORT][/]. `no_proxy` may be NULL. */
int proxy_parse(const char *url, const char *no_proxy, struct proxy *proxy);

/* Whether NO_PROXY lists the name or the address. Either may be NULL. */
bool proxy_is_bypassed(const struct proxy *proxy, const struct host_name *name, const struct address *address,
		       uint16_t port);
