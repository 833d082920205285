/* Bytes with a size, and a buffer in which they grow. */
#pragma once

#include <stddef.h>

/* The data is in the arena, and is followed by a NUL. */
struct bytes {
	char *data;
	size_t size;
};

/* A copy of `text`. */
struct bytes bytes_from(const char *text);

struct bytes bytes_past_byte_order_mark(struct bytes text);

/* A zeroed buffer is empty. */
struct buffer {
	struct bytes bytes;
	size_t capacity;
};

/* Makes zeroed room for `size` more bytes, and returns where they go. The caller adds them to the size. */
char *buffer_reserve(struct buffer *buffer, size_t size);

void buffer_put(struct buffer *buffer, const void *data, size_t size);
