#include "net/dns.h"

#include "net/reader.h"

enum {
	HEADER_SIZE = 12,
	WIRE_NAME_MAX = 255,
	CLASS_INTERNET = 1,
	POINTER_TO_QUESTION = 0xc000 | HEADER_SIZE,
	TTL_SECONDS = 60,

	FLAG_REPLY = 0x8000,
	FLAG_OPCODE = 0x7800,
	FLAG_RECURSION_DESIRED = 0x0100,
	FLAG_RECURSION_AVAILABLE = 0x0080,
};

/* The first name in a packet has nothing to point back to, so a compression pointer is a format error. */
static enum dns_code read_name(struct reader *packet, struct host_name *name)
{
	char text[WIRE_NAME_MAX];
	size_t length = 0;
	bool dot_in_label = false;

	for (struct reader label = reader_vector(packet, 1); label.left > 0; label = reader_vector(packet, 1)) {
		if (label.left > HOST_LABEL_LENGTH_MAX || length + label.left + 1 >= WIRE_NAME_MAX)
			return DNS_FORMAT_ERROR;
		dot_in_label |= memchr(label.next, '.', label.left) != NULL;
		memcpy(text + length, label.next, label.left);
		length += label.left;
		text[length++] = '.';
	}
	if (length == 0 || dot_in_label || !host_name_parse(text, length, name))
		return DNS_NO_SUCH_NAME;
	return DNS_OK;
}

enum dns_code dns_parse_query(const uint8_t *packet, size_t size, struct dns_query *query)
{
	struct reader reader = { .next = packet, .left = size };

	*query = (struct dns_query){ .id = (uint16_t)reader_number(&reader, 2) };
	query->flags = (uint16_t)reader_number(&reader, 2);
	uint32_t questions = reader_number(&reader, 2);
	reader_take(&reader, 6);

	if (reader.overrun || query->flags & FLAG_REPLY)
		return DNS_NO_REPLY;
	if (query->flags & FLAG_OPCODE)
		return DNS_NOT_IMPLEMENTED;

	enum dns_code code = read_name(&reader, &query->name);
	query->type = (uint16_t)reader_number(&reader, 2);
	uint32_t class = reader_number(&reader, 2);
	if (questions != 1 || code == DNS_FORMAT_ERROR || reader.overrun)
		return DNS_FORMAT_ERROR;

	query->question_size = size - HEADER_SIZE - reader.left;
	memcpy(query->question, packet + HEADER_SIZE, query->question_size);
	return class == CLASS_INTERNET ? code : DNS_NOT_IMPLEMENTED;
}

static uint8_t *put(uint8_t *at, uint32_t number, size_t size)
{
	while (size--)
		*at++ = (uint8_t)(number >> 8 * size);
	return at;
}

size_t dns_write_reply(const struct dns_query *query, enum dns_code code, const struct address *address,
		       uint8_t reply[DNS_REPLY_MAX])
{
	uint32_t echoed = query->flags & (FLAG_OPCODE | FLAG_RECURSION_DESIRED);
	bool answers = address && query->type == DNS_TYPE_A;
	uint8_t *at = reply;

	at = put(at, query->id, 2);
	at = put(at, FLAG_REPLY | FLAG_RECURSION_AVAILABLE | echoed | (uint32_t)code, 2);
	at = put(at, query->question_size > 0, 2);
	at = put(at, answers, 2);
	at = put(at, 0, 4); /* no other records */
	at = mempcpy(at, query->question, query->question_size);
	if (answers) {
		at = put(at, POINTER_TO_QUESTION, 2);
		at = put(at, DNS_TYPE_A, 2);
		at = put(at, CLASS_INTERNET, 2);
		at = put(at, TTL_SECONDS, 4);
		at = put(at, 4, 2);
		at = put(at, address_ipv4(*address), 4);
	}
	return (size_t)(at - reply);
}
