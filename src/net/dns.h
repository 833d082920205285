/* The subset of DNS that the gateway speaks to a sandbox: one question in, at most one address out (RFC 1035). */
#pragma once

#include "net/address.h"
#include "net/host_name.h"

enum {
	DNS_QUESTION_MAX = 255 + 4,
	DNS_REPLY_MAX = 12 + DNS_QUESTION_MAX + 16,
	DNS_TYPE_A = 1,
	DNS_TYPE_PTR = 12,
};

enum dns_code {
	DNS_OK = 0,
	DNS_FORMAT_ERROR = 1,
	DNS_SERVER_FAILURE = 2,
	DNS_NO_SUCH_NAME = 3,
	DNS_NOT_IMPLEMENTED = 4,
	DNS_REFUSED = 5,
	DNS_NO_REPLY = -1,
};

struct dns_query {
	uint16_t id, flags, type;
	struct host_name name;

	/* The question as it came, since some clients expect their own mix of upper and lower case in the reply. */
	uint8_t question[DNS_QUESTION_MAX];
	size_t question_size;
};

/* DNS_OK means a question about a host name. Anything else is the code to reply with. */
enum dns_code dns_parse_query(const uint8_t *packet, size_t size, struct dns_query *query);

/* Returns the size. `address` is IPv4 or NULL, and goes only to a query of type A. */
size_t dns_write_reply(const struct dns_query *query, enum dns_code code, const struct address *address,
		       uint8_t reply[DNS_REPLY_MAX]);
