#include "util/bytes.h"

#include "util/arena.h"
#include "util/text.h"

struct bytes bytes_from(const char *text)
{
	return (struct bytes){ arena_strdup(text), strlen(text) };
}

struct bytes bytes_past_byte_order_mark(struct bytes text)
{
	const size_t mark = strlen(BYTE_ORDER_MARK);

	if (text.size >= mark && memcmp(text.data, BYTE_ORDER_MARK, mark) == 0)
		return (struct bytes){ text.data + mark, text.size - mark };
	return text;
}

char *buffer_reserve(struct buffer *buffer, size_t size)
{
	struct bytes *bytes = &buffer->bytes;

	if (!bytes->data || bytes->size + size > buffer->capacity) {
		buffer->capacity = 2 * bytes->size + size;

		char *larger = arena_alloc(buffer->capacity + 1);
		bytes->data = bytes->data ? memcpy(larger, bytes->data, bytes->size) : larger;
	}
	return bytes->data + bytes->size;
}

void buffer_put(struct buffer *buffer, const void *data, size_t size)
{
	if (size)
		memcpy(buffer_reserve(buffer, size), data, size);
	buffer->bytes.size += size;
}
