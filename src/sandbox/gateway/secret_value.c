#include "sandbox/gateway/secret_value.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "util/arena.h"
#include "util/program.h"
#include "util/text.h"

enum {
	VALUE_SIZE_MAX = 16 << 10
};

static struct bytes trimmed(struct bytes text)
{
	const char *start = text_past_byte_order_mark(text.data), *end = text.data + text.size;

	while (start < end && isspace((unsigned char)*start))
		start++;
	while (start < end && isspace((unsigned char)end[-1]))
		end--;
	return (struct bytes){ arena_copy(start, (size_t)(end - start)), (size_t)(end - start) };
}

int secret_value(const struct oci_secret *secret, const char **value)
{
	const char *source = secret->file ? secret->file : secret->variable;
	struct bytes text = bytes_from(getenv(secret->variable) ?: "");

	if (secret->file && file_read(AT_FDCWD, secret->file, VALUE_SIZE_MAX, &text) < 0)
		return errno == ENOENT ? 0 : -1;
	text = trimmed(text);

	if (!text.size) {
		fail_record("%s is empty", source);
		return 0;
	}
	for (size_t i = 0; i < text.size; i++)
		if (!isprint((unsigned char)text.data[i]) || i == VALUE_SIZE_MAX)
			return fail("%s is not one line of at most %d printable ASCII characters", source,
				    VALUE_SIZE_MAX);
	*value = text.data;
	return 1;
}

int secret_message(const struct oci_secret *secret)
{
	struct oci_secret_message message = { .port = secret->port, .url = secret->url };
	const char *value;

	if (secret->variable) {
		if (secret_value(secret, &value) <= 0)
			return -1;
		message.header = secret->header;
		message.credential = secret->scheme ? arena_printf("%s %s", secret->scheme, value) : value;
	}

	int fd = memory_file(json_encode(&oci_secret_message_type, &message, JSON_COMPACT));
	return fd < 0 ? fail_errno("pass a secret to the gateway") : fd;
}
