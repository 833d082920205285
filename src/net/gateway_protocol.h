/*
 * What the runtime and the gateway agree on.
 *
 * The runtime sends control messages, each with at most one descriptor: first on the gateway's standard input,
 * up to CONTROL_BEGIN, and later one for each connection to the control socket. The later ones get a reply, which
 * is a string: empty, or what went wrong.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	/* A gateway outlives upgrades of the runtime, so every message says which protocol it is in. */
	GATEWAY_PROTOCOL = 1,

	/* The firewall lets out packets with this mark, which are the gateway's own. Setting a mark takes a capability.
	 */
	GATEWAY_MARK = 0x61720000,

	/* Where the firewall sends connections: on loopback, above the ephemeral ports. */
	GATEWAY_RELAY_PORT = 61080,

	/* Each secret has a port there too, from this one up. */
	GATEWAY_SECRET_PORT = 61100,
	SECRETS_MAX = 32,

	/* Each allowed name gets an address in 198.19.0.0/17, part of a range that the internet never routes. */
	STAND_IN_BITS = 17,

	/* How many servers --learn notes. */
	LEARNED_MAX = 1000,

	/* How many refusals a jail lists when it ends. */
	REFUSALS_SHOWN = 20,
};

/* A jail's queries must arrive even with no firewall to redirect them. An engine's container may need port 53. */
static inline uint16_t gateway_dns_port(bool loopback_only)
{
	return loopback_only ? 53 : 61053;
}

/* What the sandbox has in place of a secret. */
#define SECRET_PLACEHOLDER "agent-runc-keeps-this-key-outside"

#define STAND_IN_NETWORK 0xc6130000U

/* Docker's resolver, 127.0.0.11, which lives inside the container's network. */
#define DOCKER_RESOLVER 0x7f00000bU

enum control_type {
	/* These are valid only up to CONTROL_BEGIN. Each comment describes the descriptor that comes with the message.
	 */
	CONTROL_DIAL_FROM_HOST,
	CONTROL_NETWORK,  /* the sandbox's network namespace */
	CONTROL_AUDIT,    /* the audit log; the container's id is the program's argument */
	CONTROL_REFUSALS, /* a file that gets a line "HOST[:PORT] REASON" for each new refusal */
	CONTROL_LISTEN,   /* a bound socket */
	CONTROL_SECRET,   /* a file that holds a struct oci_secret_message */
	CONTROL_BEGIN,

	/* These are valid at any time. */
	CONTROL_RULES,  /* a file that holds a struct oci_egress_rules, to add to those in force */
	CONTROL_MEMBER, /* a pidfd; the gateway ends when the last of these processes has */
	CONTROL_RESOLV_CONF,
	CONTROL_HOSTS,
	CONTROL_LEARNED, /* a file that gets a line "HOST:PORT" for each new server that is connected to */
};

enum listener_kind {
	LISTENER_CONTROL,
	LISTENER_DNS,
	LISTENER_REDIRECTED,
	LISTENER_PUBLISHED, /* on the host's loopback, for a port on the sandbox's */
	LISTENER_HOST_PORT, /* on the sandbox's loopback, for a port on the host's */
	LISTENER_SECRET,
};

struct control_message {
	uint8_t protocol, type;
	uint8_t listener; /* for CONTROL_LISTEN: its kind, and the port that it leads to, if it has one */
	uint16_t port;
};

/* The reasons for a refusal that an `allow` of that very host would overcome. */
#define REFUSED_UNLISTED "unlisted"
#define REFUSED_PRIVATE "private-address"

/* The reasons for which an upstream proxy is to blame. The proxy's three-digit HTTP status follows the second. */
#define REFUSED_PROXY_UNREACHABLE "proxy-unreachable"
#define REFUSED_PROXY_STATUS "proxy-status-"
