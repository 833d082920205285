#include "net/tls_hello.h"

#include "net/reader.h"

enum {
	RECORD_FIRST_TYPE = 20,
	RECORD_HANDSHAKE = 22,
	RECORD_LAST_TYPE = 24,
	VERSION_TLS_1_0 = 0x0301,
	VERSION_TLS_1_3 = 0x0304,

	/* Servers may skip short records before a hello: an empty one, an alert, a cipher change or a hello request. */
	SKIPPED_RECORD_MAX = 4,

	MESSAGE_CLIENT_HELLO = 1,
	EXTENSION_SERVER_NAME = 0,
	NAME_TYPE_HOST = 0,
};

/*
 * Returns TLS_NAMELESS if a hello begins at the first byte. Some servers accept any version in a record's header, so
 * an odd version does not rule TLS out. Nor does the first byte prove TLS: in MongoDB's and MySQL's protocols that
 * byte is part of a length.
 */
static enum tls_hello judge_opening(struct reader records)
{
	for (bool first = true;; first = false) {
		const uint32_t type = reader_number(&records, 1);
		if (!records.overrun && (type < RECORD_FIRST_TYPE || type > RECORD_LAST_TYPE))
			return TLS_OTHER_PROTOCOL;

		const uint32_t version = reader_number(&records, 2);
		const uint32_t length = reader_number(&records, 2);
		if (!records.left)
			return TLS_INCOMPLETE;
		if (type == RECORD_HANDSHAKE && length && *records.next == MESSAGE_CLIENT_HELLO)
			return first ? TLS_NAMELESS : TLS_MALFORMED;
		if (version >= VERSION_TLS_1_0 && version <= VERSION_TLS_1_3)
			return TLS_MALFORMED;
		if (length > SKIPPED_RECORD_MAX)
			return TLS_OTHER_PROTOCOL;
		reader_take(&records, length);
	}
}

static bool read_server_name(struct reader extension, struct host_name *name)
{
	struct reader list = reader_vector(&extension, 2);
	uint32_t type = reader_number(&list, 1);
	struct reader text = reader_vector(&list, 2);

	return !text.overrun && !list.left && !extension.left && type == NAME_TYPE_HOST &&
	       host_name_parse((const char *)text.next, text.left, name);
}

static enum tls_hello read_hello(struct reader hello, struct host_name *name)
{
	enum tls_hello result = TLS_NAMELESS;

	reader_take(&hello, 2 + 32); /* version and random */
	reader_vector(&hello, 1);    /* session */
	reader_vector(&hello, 2);    /* cipher suites */
	reader_vector(&hello, 1);    /* compression methods */

	struct reader extensions = hello.left ? reader_vector(&hello, 2) : hello;
	while (extensions.left) {
		uint32_t type = reader_number(&extensions, 2);
		struct reader extension = reader_vector(&extensions, 2);

		if (type != EXTENSION_SERVER_NAME)
			continue;
		if (result == TLS_NAMED || !read_server_name(extension, name))
			return TLS_MALFORMED;
		result = TLS_NAMED;
	}
	return extensions.overrun || hello.left ? TLS_MALFORMED : result;
}

static enum tls_hello read_records(struct reader records, struct host_name *name)
{
	uint8_t joined[TLS_HELLO_MAX];
	size_t joined_size = 0;

	for (;;) {
		uint32_t type = reader_number(&records, 1);
		reader_take(&records, 2);
		struct reader fragment = reader_vector(&records, 2);

		if (records.overrun)
			return TLS_INCOMPLETE;
		if (type != RECORD_HANDSHAKE || !fragment.left)
			return TLS_MALFORMED;
		memcpy(joined + joined_size, fragment.next, fragment.left);
		joined_size += fragment.left;

		struct reader message = { .next = joined + 1, .left = joined_size - 1 };
		struct reader hello = reader_vector(&message, 3);
		if (!hello.overrun)
			return message.left ? TLS_MALFORMED : read_hello(hello, name);
	}
}

enum tls_hello tls_hello_parse(const uint8_t *data, size_t size, struct host_name *name)
{
	const struct reader records = { .next = data, .left = size < TLS_HELLO_MAX ? size : TLS_HELLO_MAX };
	enum tls_hello result = judge_opening(records);

	if (result == TLS_NAMELESS)
		result = read_records(records, name);
	return result == TLS_INCOMPLETE && size >= TLS_HELLO_MAX ? TLS_MALFORMED : result;
}
