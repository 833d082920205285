/* "agentRunc.gateway": what may pass through a closed network. Every closed network has this section. */
#pragma once

#include "libocispec/json.h"

/* Patterns, as net/pattern.h reads them, with groups already expanded. */
struct oci_egress_rules {
	struct strings allow;
	struct strings allow_public; /* these never lead to a private address */
	struct strings deny;
	bool any_public; /* every public host is allowed, and the gateway notes those that are used */
};

struct oci_published_port {
	uint16_t host_port, port;
	bool optional; /* left out if the host's port is taken */
	bool movable;  /* if the host's port is taken, the next free one is used */
};

/* A port on the sandbox's loopback that leads to `url`. Only the gateway is given the secret's value. */
struct oci_secret {
	const char *variable; /* NULL for a server that takes no key */
	const char *url;
	const char *header, *scheme;
	const char *file; /* holds the value; if NULL, the runtime's own variable does */
	uint16_t port;
};

/* What the gateway is told about a secret, including the value. This is never part of a config. */
struct oci_secret_message {
	uint16_t port;
	const char *url, *header, *credential;
};

struct oci_gateway {
	/*
	 * If set, the gateway connects from the host's network. Otherwise it connects from the container's, and so
	 * reaches no further than that does.
	 */
	bool dials_from_host;

	/* The network has no device but its loopback, so every address is routed there and port 53 is free. */
	bool loopback_only;

	/* A run in the foreground lists at its end what was refused, even if nothing is allowed. */
	bool reports_refusals;

	/* Under lockdown, no rule may be added later either. */
	bool sealed;

	struct oci_egress_rules rules;
	struct LIST(struct oci_published_port) publish;
	struct LIST(uint16_t) host_ports;
	struct LIST(struct oci_secret) secrets;

	/* The engine's files for resolving names, on the host. The container cannot write them. */
	const char *resolv_conf, *hosts;
};

static inline bool oci_rules_allow_any(const struct oci_egress_rules *rules)
{
	return rules->allow.count || rules->allow_public.count || rules->any_public;
}

extern const struct json_type oci_gateway_type, oci_egress_rules_type, oci_secret_message_type;
