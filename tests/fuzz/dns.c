/* Any packet gets a bounded reply that repeats its question, and a name that passes is a clean one. */
#include <assert.h>
#include <string.h>

#include "net/dns.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct address address = address_from_ipv4(0xc0000201);
	struct dns_query query, again;
	uint8_t reply[DNS_REPLY_MAX];

	enum dns_code code = dns_parse_query(data, size, &query);
	if (code == DNS_NO_REPLY)
		return 0;

	size_t reply_size = dns_write_reply(&query, code, code == DNS_OK ? &address : NULL, reply);
	assert(reply_size <= size + 16 && memcmp(reply, data, 2) == 0);
	assert(dns_parse_query(reply, reply_size, &again) == DNS_NO_REPLY);
	if (code != DNS_OK)
		return 0;

	assert(query.name.text[strspn(query.name.text, "abcdefghijklmnopqrstuvwxyz0123456789-_.")] == '\0');
	assert(strlen(query.name.text) + 2 + 4 == query.question_size);
	reply[2] &= 0x7f; /* a query once more */
	assert(dns_parse_query(reply, reply_size, &again) == DNS_OK);
	assert(strcmp(again.name.text, query.name.text) == 0);
	return 0;
}
