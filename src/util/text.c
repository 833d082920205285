#include "util/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/arena.h"

const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text);

	return length >= strlen(suffix) && streq(text + length - strlen(suffix), suffix);
}

const char *text_past_byte_order_mark(const char *text)
{
	return text_after(text, BYTE_ORDER_MARK) ?: text;
}

bool text_to_number(const char *text, uint64_t max, uint64_t *number)
{
	char *end;

	if (!isdigit((unsigned char)*text))
		return false;

	errno = 0;
	uint64_t value = strtoull(text, &end, 10);
	if (errno || *end || value > max)
		return false;

	*number = value;
	return true;
}

/* UTF-8 is decoded by hand, since mbrtowc would need a locale to be loaded. */
size_t text_character(const char *text, uint32_t *point)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;

	*point = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;

	size_t length = 2;
	if (bytes[0] >= 0xe0)
		length = bytes[0] < 0xf0 ? 3 : 4;
	*point &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*point = *point << 6 | (bytes[i] & 0x3fU);
	}

	bool surrogate = *point >= 0xd800 && *point <= 0xdfff;
	return *point >= smallest[length] && *point <= 0x10ffff && !surrogate ? length : 0;
}

size_t text_harmless_length(const char *text)
{
	uint32_t point;
	size_t length = text_character(text, &point);
	bool control = point < 0x20 || (point >= 0x7f && point < 0xa0);
	bool reorders = (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);

	return control || reorders ? 0 : length;
}

char *text_printable(const char *text)
{
	enum {
		ESCAPE_SIZE = sizeof("\\xNN")
	};
	char *printable = arena_alloc((ESCAPE_SIZE - 1) * strlen(text) + 1);
	char *end = printable;

	for (const char *at = text; *at;) {
		size_t length = text_harmless_length(at);

		if (length)
			end = mempcpy(end, at, length);
		else
			end += snprintf(end, ESCAPE_SIZE, "\\x%02x", (unsigned char)*at);
		at += length ? length : 1;
	}
	return printable;
}

const char *text_for_shell(const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=:,./@%";

	if (*word && !word[strspn(word, plain)])
		return word;

	char *quoted = arena_alloc(4 * strlen(word) + sizeof("''")), *end = quoted;
	*end++ = '\'';
	for (; *word; word++) {
		if (*word == '\'')
			end = stpcpy(end, "'\\'");
		*end++ = *word;
	}
	*end = '\'';
	return quoted;
}
