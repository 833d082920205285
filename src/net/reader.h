/* Reads bytes from the network without ever passing their end. After one short read, every read fails. */
#pragma once

#include "util/common.h"

struct reader {
	const uint8_t *next;
	size_t left;
	bool overrun;
};

/* Takes the next `size` bytes, as a reader of their own. */
static inline struct reader reader_take(struct reader *reader, size_t size)
{
	if (reader->overrun || size > reader->left) {
		*reader = (struct reader){ .next = reader->next, .overrun = true };
		return *reader;
	}

	struct reader part = { .next = reader->next, .left = size };
	reader->next += size;
	reader->left -= size;
	return part;
}

/* Takes a big-endian number of up to four bytes. It is 0 if the reader has overrun. */
static inline uint32_t reader_number(struct reader *reader, size_t size)
{
	struct reader digits = reader_take(reader, size);
	uint32_t number = 0;

	for (size_t i = 0; i < digits.left; i++)
		number = number << 8 | digits.next[i];
	return number;
}

/* Takes a length of `length_size` bytes, and then that many bytes. */
static inline struct reader reader_vector(struct reader *reader, size_t length_size)
{
	return reader_take(reader, reader_number(reader, length_size));
}
