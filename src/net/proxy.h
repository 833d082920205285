/* The upstream proxies that the variables http_proxy, https_proxy and no_proxy describe, in either case. */
#pragma once

#include "net/rules.h"

#define PROXY_AUTHORIZATION "Proxy-Authorization"

struct proxy_server {
	struct pattern address;    /* a host or an address, with its port */
	const char *authorization; /* the value of the header PROXY_AUTHORIZATION, or NULL */
};

struct proxy {
	struct proxy_server *http;  /* forwards plain HTTP requests; may be NULL */
	struct proxy_server *https; /* tunnels everything else with CONNECT; may be NULL */
	struct rules bypassed;
};

/* Returns those variables that are set, as NAME=VALUE. */
struct strings proxy_environment(void);

/*
 * Sets *proxy to NULL if no proxy is to be used. A URL is [http://][USER:PASSWORD@]HOST[:PORT][/]. A failure never
 * quotes it, since it may hold a password.
 */
int proxy_from_environment(struct proxy **proxy);

/* Whether no_proxy lists the name or the address. Either may be NULL. */
bool proxy_is_bypassed(const struct proxy *proxy, const struct host_name *name, const struct address *address,
		       uint16_t port);
