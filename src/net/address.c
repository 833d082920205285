#include "net/address.h"

#include <arpa/inet.h>

struct range {
	struct address start;
	unsigned bits;
};

/* clang-format off */
#define IPV4(bits, ...) { { { [10] = 0xff, 0xff, __VA_ARGS__ } }, ADDRESS_IPV4_START + (bits) }
#define IPV6(bits, ...) { { { __VA_ARGS__ } }, (bits) }
/* clang-format on */

/* The first range that holds an address decides. */
static const struct {
	struct range range;
	enum address_class class;
} classes[] = {
	{ IPV4(8, 0), ADDRESS_LOCAL },
	{ IPV4(8, 127), ADDRESS_LOCAL },
	{ IPV4(16, 169, 254), ADDRESS_LOCAL },
	{ IPV4(4, 224), ADDRESS_LOCAL },
	{ IPV4(32, 100, 100, 100, 200), ADDRESS_LOCAL }, /* Alibaba's metadata */
	{ IPV4(32, 168, 63, 129, 16), ADDRESS_LOCAL },   /* Azure's host agent */
	{ IPV4(8, 10), ADDRESS_PRIVATE },
	{ IPV4(10, 100, 64), ADDRESS_PRIVATE },
	{ IPV4(12, 172, 16), ADDRESS_PRIVATE },
	{ IPV4(24, 192, 0, 0), ADDRESS_PRIVATE },
	{ IPV4(16, 192, 168), ADDRESS_PRIVATE },
	{ IPV4(15, 198, 18), ADDRESS_PRIVATE },
	{ IPV4(4, 240), ADDRESS_PRIVATE },
	{ IPV4(0, 0), ADDRESS_PUBLIC },
	{ IPV6(10, 0xfe, 0x80), ADDRESS_LOCAL },
	{ IPV6(8, 0xff), ADDRESS_LOCAL },
	{ IPV6(32, 0xfd, 0x00, 0x0e, 0xc2), ADDRESS_LOCAL }, /* Amazon's metadata */
	{ IPV6(32, 0xfd, 0x20, 0x00, 0xce), ADDRESS_LOCAL }, /* Google's metadata */
	{ IPV6(32, 0xfd, 0x00, 0x00, 0xc1), ADDRESS_LOCAL }, /* Oracle's metadata */
	{ IPV6(3, 0x20), ADDRESS_PUBLIC },
};

/* These IPv6 ranges carry an IPv4 address, to which their packets are delivered. */
static const struct {
	struct range range;
	unsigned offset; /* of the IPv4 address, in bytes */
	uint32_t flip;   /* the bits of that address that are stored inverted */
} wrappers[] = {
	{ IPV6(96, 0), 12, 0 },                      /* IPv4-compatible */
	{ IPV6(96, [8] = 0xff, 0xff), 12, 0 },       /* IPv4-translated */
	{ IPV6(96, 0x00, 0x64, 0xff, 0x9b), 12, 0 }, /* NAT64 */
	{ IPV6(16, 0x20, 0x02), 2, 0 },              /* 6to4 */
	{ IPV6(32, 0x20, 0x01), 12, UINT32_MAX },    /* Teredo */
};

static const struct range all_ipv4 = IPV4(0, 0);

static bool within(struct address address, struct range range)
{
	return address_equal(address_prefix(address, range.bits), range.start);
}

static uint32_t ipv4_at(struct address address, unsigned offset)
{
	uint32_t number;

	memcpy(&number, address.bytes + offset, sizeof(number));
	return ntohl(number);
}

bool address_parse(const char *text, struct address *address)
{
	*address = all_ipv4.start;
	return inet_pton(AF_INET, text, address->bytes + 12) == 1 || inet_pton(AF_INET6, text, address->bytes) == 1;
}

struct address_text address_text(struct address address)
{
	struct address_text result;
	int family = address_family(address);

	inet_ntop(family, address.bytes + (family == AF_INET ? 12 : 0), result.text, sizeof(result.text));
	return result;
}

struct address address_from_ipv4(uint32_t number)
{
	struct address address = all_ipv4.start;

	memcpy(address.bytes + 12, &(uint32_t){ htonl(number) }, sizeof(number));
	return address;
}

struct address address_loopback(int family)
{
	return family == AF_INET ? address_from_ipv4(INADDR_LOOPBACK) : (struct address){ { [15] = 1 } };
}

int address_family(struct address address)
{
	return within(address, all_ipv4) ? AF_INET : AF_INET6;
}

uint32_t address_ipv4(struct address address)
{
	return ipv4_at(address, 12);
}

bool address_equal(struct address a, struct address b)
{
	return memcmp(&a, &b, sizeof(a)) == 0;
}

bool address_is_loopback(struct address address)
{
	return within(address, (struct range)IPV4(8, 127)) || within(address, (struct range)IPV4(32, 0)) ||
	       within(address, (struct range)IPV6(127, 0));
}

struct address address_prefix(struct address address, unsigned bits)
{
	struct address prefix = { 0 };

	memcpy(prefix.bytes, address.bytes, bits / 8);
	if (bits % 8)
		prefix.bytes[bits / 8] = address.bytes[bits / 8] & (uint8_t)(0xff00 >> bits % 8);
	return prefix;
}

struct address address_unwrap(struct address address)
{
	array_each (wrapper, wrappers)
		if (within(address, wrapper->range))
			return address_from_ipv4(ipv4_at(address, wrapper->offset) ^ wrapper->flip);
	return address;
}

enum address_class address_class(struct address address)
{
	struct address real = address_unwrap(address);

	array_each (row, classes)
		if (within(real, row->range))
			return row->class;
	return ADDRESS_PRIVATE;
}

struct address address_of_socket(const struct sockaddr *socket)
{
	struct address address;

	if (socket->sa_family == AF_INET)
		return address_from_ipv4(ntohl(((const struct sockaddr_in *)socket)->sin_addr.s_addr));
	memcpy(&address, &((const struct sockaddr_in6 *)socket)->sin6_addr, sizeof(address));
	return address;
}

uint16_t port_of_socket(const union socket_address *socket)
{
	return ntohs(socket->any.sa_family == AF_INET ? socket->v4.sin_port : socket->v6.sin6_port);
}

socklen_t address_to_socket(struct address address, uint16_t port, union socket_address *socket)
{
	if (address_family(address) == AF_INET) {
		socket->v4 = (struct sockaddr_in){ .sin_family = AF_INET, .sin_port = htons(port) };
		socket->v4.sin_addr.s_addr = htonl(address_ipv4(address));
		return sizeof(socket->v4);
	}
	socket->v6 = (struct sockaddr_in6){ .sin6_family = AF_INET6, .sin6_port = htons(port) };
	memcpy(&socket->v6.sin6_addr, &address, sizeof(address));
	return sizeof(socket->v6);
}
