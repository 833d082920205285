/* IP addresses of both families as one type, and how far from this machine each one leads. */
#pragma once

#include <netinet/in.h>

#include "util/common.h"

enum {
	ADDRESS_BITS = 128,
	ADDRESS_IPV4_START = 96, /* the bit at which an IPv4 address begins */
};

/* An IPv4 address is kept as ::ffff:A.B.C.D, so it has one spelling. */
struct address {
	uint8_t bytes[16];
};

struct address_text {
	char text[INET6_ADDRSTRLEN];
};

union socket_address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

enum address_class {
	ADDRESS_PUBLIC, /* includes the ranges that are reserved for documentation */
	ADDRESS_PRIVATE,
	ADDRESS_LOCAL, /* loopback, link-local, unspecified, multicast, and metadata services */
};

/* Accepts only dotted quads and IPv6, with no octal, short form or zone. It records no failure message. */
bool address_parse(const char *text, struct address *address);
struct address_text address_text(struct address address);

struct address address_from_ipv4(uint32_t number);
struct address address_loopback(int family);
int address_family(struct address address);
uint32_t address_ipv4(struct address address);
bool address_equal(struct address a, struct address b);

/* This is also true of 0.0.0.0 and ::, since a connection to either goes to loopback. */
bool address_is_loopback(struct address address);

/* Clears all but the first `bits` of the 128. */
struct address address_prefix(struct address address, unsigned bits);

/* Returns the IPv4 address that NAT64, 6to4, Teredo and the like would deliver to, or else the address itself. */
struct address address_unwrap(struct address address);

enum address_class address_class(struct address address);

struct address address_of_socket(const struct sockaddr *socket);
uint16_t port_of_socket(const union socket_address *socket);

/* Returns the size to give to bind or connect. */
socklen_t address_to_socket(struct address address, uint16_t port, union socket_address *socket);
