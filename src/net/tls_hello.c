#include "net/tls_hello.h"

#include <string.h>

#include "net/reader.h"

enum {
	RECORD_HANDSHAKE = 22,
	VERSION_MAJOR = 3,
	RECORD_HEADER_SIZE = 5,
	MESSAGE_CLIENT_HELLO = 1,
	EXTENSION_SERVER_NAME = 0,
	NAME_TYPE_HOST = 0,
};

static bool may_be_hello(const uint8_t *data, size_t size)
{
	return (size < 1 || data[0] == RECORD_HANDSHAKE) && (size < 2 || data[1] == VERSION_MAJOR) &&
	       (size <= RECORD_HEADER_SIZE || data[RECORD_HEADER_SIZE] == MESSAGE_CLIENT_HELLO);
}

static bool read_server_name(struct reader extension, struct host_name *name)
{
	struct reader list = reader_vector(&extension, 2);
	uint32_t type = reader_number(&list, 1);
	struct reader text = reader_vector(&list, 2);

	return !text.spoiled && !list.left && !extension.left && type == NAME_TYPE_HOST &&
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
	return extensions.spoiled || hello.left ? TLS_MALFORMED : result;
}

enum tls_hello tls_hello_parse(const uint8_t *data, size_t size, struct host_name *name)
{
	struct reader records = { .next = data, .left = size < TLS_HELLO_MAX ? size : TLS_HELLO_MAX };
	uint8_t joined[TLS_HELLO_MAX];
	size_t joined_size = 0;

	if (!may_be_hello(data, size))
		return TLS_OTHER_PROTOCOL;

	for (;;) {
		uint32_t type = reader_number(&records, 1);
		reader_take(&records, 2);
		struct reader fragment = reader_vector(&records, 2);

		if (records.spoiled)
			return size < TLS_HELLO_MAX ? TLS_INCOMPLETE : TLS_MALFORMED;
		/* An empty first record is judged once the byte after it has ruled out another protocol. */
		if (size <= RECORD_HEADER_SIZE)
			return TLS_INCOMPLETE;
		if (type != RECORD_HANDSHAKE || !fragment.left)
			return TLS_MALFORMED;
		memcpy(joined + joined_size, fragment.next, fragment.left);
		joined_size += fragment.left;

		struct reader message = { .next = joined + 1, .left = joined_size - 1 };
		struct reader hello = reader_vector(&message, 3);
		if (!hello.spoiled)
			return message.left ? TLS_MALFORMED : read_hello(hello, name);
	}
}
