/*
 * What the runtime and the gateway agree on.
 *
 * The runtime gives orders, each one a message with at most one descriptor: first on the gateway's
 * standard input, up to ORDER_BEGIN, and later one for each connection to the control socket. Those
 * get a reply, which is a string: empty, or what went wrong.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	/* A gateway outlives upgrades of the runtime, so every order says which protocol it is in. */
	GATEWAY_PROTOCOL = 1,

	/* On the gateway's own packets, which the firewall lets out. Setting a mark takes a capability. */
	GATEWAY_MARK = 0x61720000,

	/* Where the firewall sends connections: on loopback, above the ephemeral ports. */
	GATEWAY_RELAY_PORT = 61080,

	/* Each secret has a port there too, from this one up. */
	GATEWAY_SECRET_PORT = 61100,
	SECRETS_MAX = 32,

	/* Each allowed name gets an address in 198.19.0.0/17, part of a range that the internet never routes. */
	STAND_IN_BITS = 17,

	REFUSALS_SHOWN = 20,
};

/* A jail's queries come straight, with or without a firewall. An engine's container may serve DNS itself. */
static inline uint16_t gateway_dns_port(bool jail)
{
	return jail ? 53 : 61053;
}

/* What the sandbox has in place of a secret. */
#define SECRET_PLACEHOLDER "agent-runc-keeps-this-key-outside"

#define STAND_IN_NETWORK 0xc6130000U

/* Docker's resolver, 127.0.0.11, which lives inside the container's network. */
#define DOCKER_RESOLVER 0x7f00000bU

enum order_verb {
	/* Before ORDER_BEGIN alone. */
	ORDER_DIAL_FROM_HOST,
	ORDER_NETWORK,  /* the sandbox's network namespace */
	ORDER_AUDIT,    /* the audit log; the container's id is the program's argument */
	ORDER_REFUSALS, /* a file that gets a line "HOST[:PORT] REASON" for each new refusal */
	ORDER_LISTEN,   /* a bound socket */
	ORDER_SECRET,   /* a file that holds a struct oci_secret_order */
	ORDER_BEGIN,

	/* At any time. */
	ORDER_RULES,  /* a file that holds a struct oci_egress_rules, to add to those in force */
	ORDER_MEMBER, /* a pidfd; the gateway ends when the last of these processes has */
	ORDER_RESOLV_CONF,
	ORDER_HOSTS,
};

enum listener_kind {
	LISTENER_CONTROL,
	LISTENER_DNS,
	LISTENER_REDIRECTED,
	LISTENER_PUBLISHED, /* on the host's loopback, for a port on the sandbox's */
	LISTENER_HOST_PORT, /* the other way round */
	LISTENER_SECRET,
};

struct order {
	uint8_t protocol, verb;
	uint8_t listener; /* for ORDER_LISTEN: its kind, and the port that it leads to, if it has one */
	uint16_t port;
};

/* The reasons for a refusal that an `allow` of that very host would overcome. */
#define REFUSED_UNLISTED "unlisted"
#define REFUSED_PRIVATE "private-address"
