/* Small string helpers. Returned strings are in the arena, or point into the argument. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* NULL equals nothing, not even NULL. */
static inline bool streq(const char *a, const char *b)
{
	return a && b && strcmp(a, b) == 0;
}

static inline bool text_empty(const char *text)
{
	return !text || !*text;
}

/* What follows `prefix` in `text`, or NULL if `text` does not start with `prefix`. */
const char *text_after(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* Some editors begin a UTF-8 file with this mark. */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
const char *text_past_byte_order_mark(const char *text);

/* Whether all of `text` is a decimal number of at most `max`. No sign or space; records no failure. */
bool text_to_number(const char *text, uint64_t max, uint64_t *number);

/* Reads the UTF-8 character that `text` starts with. Returns its length, or 0 if it is not one. */
size_t text_character(const char *text, uint32_t *point);

/* The same length, or 0 for a character that text_printable would escape. */
size_t text_harmless_length(const char *text);

/* `text` as one line that cannot steer a terminal: controls, direction marks and bad UTF-8 become \xNN. */
char *text_printable(const char *text);

/* `word` as a shell would read it back, in quotes if it needs them. */
const char *text_for_shell(const char *word);
