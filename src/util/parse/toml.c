#include "util/parse/toml.h"

#include <ctype.h>

#define BLANK " \t"
#define SPACE BLANK "\r\n"

struct reader {
	const char *at;
	char *scratch; /* has room for any string, since none grows by being decoded */
	struct toml *toml;
};

static bool take(struct reader *reader, const char *expected)
{
	const char *rest = text_after(reader->at, expected);

	reader->at = rest ?: reader->at;
	return rest;
}

static void skip(struct reader *reader, const char *characters)
{
	reader->at += strspn(reader->at, characters);
}

static void skip_space_and_comments(struct reader *reader)
{
	for (skip(reader, SPACE); *reader->at == '#'; skip(reader, SPACE))
		reader->at += strcspn(reader->at, "\r\n");
}

static char *put_character(char *to, unsigned long point)
{
	static const unsigned char first_byte[] = { 0x00, 0xc0, 0xe0, 0xf0 };
	int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);

	*to++ = (char)(first_byte[more] | point >> (6 * more));
	while (more--)
		*to++ = (char)(0x80 | (point >> (6 * more) & 0x3f));
	return to;
}

/* Decodes the escape after a backslash. \u0000 ends the text early, as any NUL does in C. */
static int read_escape(struct reader *reader, char **to)
{
	static const char letters[] = "btnfre\"\\", meanings[] = "\b\t\n\f\r\033\"\\";
	const char letter = *reader->at, *simple = letter ? strchr(letters, letter) : NULL;
	const size_t count = letter == 'U' ? 8 : letter == 'u' ? 4 : letter == 'x' ? 2 : 0;
	char digits[9] = "";

	for (size_t i = 0; i < count && isxdigit((unsigned char)reader->at[i + 1]); i++)
		digits[i] = reader->at[i + 1];

	const unsigned long point = simple ? (unsigned long)meanings[simple - letters] : strtoul(digits, NULL, 16);
	if (!simple && (!count || strlen(digits) != count || point > 0x10ffff))
		return fail("this backslash starts no escape; write it twice");
	*to = put_character(*to, point);
	reader->at += 1 + count;
	return 0;
}

/* Of four or five quotes in a row, the last three end a string of several lines. */
static bool ends_string(struct reader *reader, const char *quotes)
{
	return !(quotes[1] && text_after(reader->at, quotes) && reader->at[3] == *quotes) && take(reader, quotes);
}

static const char *read_string(struct reader *reader)
{
	const char *start = reader->at;
	const bool spans_lines = start[1] == *start && start[2] == *start;
	const char *quotes = arena_copy(start, spans_lines ? 3 : 1);
	char *to = reader->scratch;

	take(reader, quotes);
	if (spans_lines && !take(reader, "\n"))
		take(reader, "\r\n");
	while (!ends_string(reader, quotes)) {
		if (!*reader->at || (*reader->at == '\n' && !spans_lines)) {
			reader->at = start;
			return fail_null("a string lacks its closing %s", quotes);
		}
		if (*quotes == '\'' || !take(reader, "\\"))
			*to++ = *reader->at++;
		else if (spans_lines && isspace((unsigned char)*reader->at))
			skip(reader, SPACE);
		else if (read_escape(reader, &to) < 0)
			return NULL;
	}
	return arena_copy(reader->scratch, (size_t)(to - reader->scratch));
}

/* Reads a quoted string, or else the bare text before one of `ends`. */
static const char *read_text(struct reader *reader, const char *ends, const char *expected)
{
	const char *start = reader->at;

	if (*start == '"' || *start == '\'')
		return read_string(reader);
	reader->at += strcspn(start, ends);
	while (reader->at > start && strchr(BLANK, reader->at[-1]))
		reader->at--;
	if (reader->at == start)
		return fail_null("expected %s", expected);
	return arena_copy(start, (size_t)(reader->at - start));
}

/* Reads dotted names, and gives those of `table` followed by them. */
static int read_key(struct reader *reader, struct strings table, struct strings *key)
{
	const char *names[TOML_DEPTH_MAX + 1] = { 0 };
	size_t count = 0;

	list_each (name, table)
		names[count++] = *name;
	do {
		if (count == TOML_DEPTH_MAX)
			return fail("a key has more than %d levels", TOML_DEPTH_MAX);
		skip(reader, BLANK);
		names[count] = read_text(reader, SPACE ".=,#[]{}\"'", "a key");
		if (!names[count++])
			return -1;
		skip(reader, BLANK);
	} while (take(reader, "."));

	*key = (struct strings){ arena_copy((void *)names, (count + 1) * sizeof(*names)), count, 0 };
	return 0;
}

static int read_value(struct reader *reader, struct strings key, int depth);

static int read_pair(struct reader *reader, struct strings table, int depth)
{
	struct strings key;

	if (read_key(reader, table, &key) < 0)
		return -1;
	if (!take(reader, "="))
		return fail("expected = after a key");
	skip(reader, BLANK);
	return read_value(reader, key, depth);
}

/* Reads an array or an inline table, from after its opening bracket. */
static int read_items(struct reader *reader, struct strings key, enum toml_kind kind, int depth)
{
	const char *closing = kind == TOML_ARRAY ? "]" : "}";

	if (depth > TOML_DEPTH_MAX)
		return fail("brackets are more than %d levels deep", TOML_DEPTH_MAX);
	list_push(reader->toml, (struct toml_entry){ kind, .key = key });
	do {
		skip_space_and_comments(reader);
		if (take(reader, closing))
			return 0;
		if ((kind == TOML_ARRAY ? read_value : read_pair)(reader, key, depth) < 0)
			return -1;
		skip_space_and_comments(reader);
	} while (take(reader, ","));
	return take(reader, closing) ? 0 : fail("expected a comma or %s", closing);
}

static int read_value(struct reader *reader, struct strings key, int depth)
{
	if (take(reader, "["))
		return read_items(reader, key, TOML_ARRAY, depth + 1);
	if (take(reader, "{"))
		return read_items(reader, key, TOML_INLINE_TABLE, depth + 1);

	const char *text = read_text(reader, "\r\n=,#[]{}\"'", "a value");
	if (!text)
		return -1;
	list_push(reader->toml, (struct toml_entry){ TOML_SCALAR, key, .text = text });
	return 0;
}

/* Reads a table's header, from after its first bracket. */
static int read_header(struct reader *reader, struct strings *table)
{
	const char *closing = take(reader, "[") ? "]]" : "]";

	if (read_key(reader, (struct strings){ 0 }, table) < 0)
		return -1;
	list_push(reader->toml, (struct toml_entry){ TOML_HEADER, .key = *table });
	return take(reader, closing) ? 0 : fail("expected %s after the table's name", closing);
}

static int read_statements(struct reader *reader)
{
	struct strings table = { 0 };

	for (skip_space_and_comments(reader); *reader->at; skip_space_and_comments(reader)) {
		const char *start = reader->at;
		const size_t index = reader->toml->count;

		if ((take(reader, "[") ? read_header(reader, &table) : read_pair(reader, table, 0)) < 0)
			return -1;
		reader->toml->items[index].statement = arena_copy(start, (size_t)(reader->at - start));
		skip(reader, BLANK);
		if (*reader->at && !strchr("#\r\n", *reader->at))
			return fail("expected the end of the line");
	}
	return 0;
}

/* Some readers take a CR by itself for the end of a line, and some do not. */
static int check_line_ends(struct reader *reader)
{
	for (const char *at = reader->at; (at = strchr(at, '\r')); at++)
		if (at[1] != '\n') {
			reader->at = at;
			return fail("a line ends with CR alone; save the file with LF or CRLF");
		}
	return 0;
}

int toml_parse(struct bytes text, struct toml *toml)
{
	struct reader reader = { text_past_byte_order_mark(text.data), arena_alloc(text.size + 1), toml };
	unsigned line = 1;

	*toml = (struct toml){ 0 };
	if (strlen(text.data) != text.size)
		return fail("the file contains a NUL byte; save it as UTF-8");
	if (check_line_ends(&reader) == 0 && read_statements(&reader) == 0)
		return 0;
	for (const char *at = text.data; at < reader.at; at++)
		line += *at == '\n';
	return fail_within("line %u", line);
}

struct toml toml_below_key(struct toml toml, struct strings key)
{
	struct toml below = { 0 };

	list_each (entry, toml) {
		struct toml_entry rest = *entry;
		size_t same = 0;

		while (same < key.count && same < rest.key.count && streq(key.items[same], rest.key.items[same]))
			same++;
		rest.key = (struct strings){ rest.key.items + same, rest.key.count - same, 0 };
		if (same == key.count)
			list_push(&below, rest);
	}
	return below;
}

struct strings toml_texts_at_key(struct toml toml, struct strings key)
{
	const struct toml below = toml_below_key(toml, key);
	struct strings texts = { 0 };

	list_each (entry, below)
		if (entry->kind == TOML_SCALAR && !entry->key.count)
			list_push(&texts, entry->text);
	return texts;
}

const char *toml_text_at_key(struct toml toml, struct strings key)
{
	const struct strings texts = toml_texts_at_key(toml, key);

	return texts.count ? texts.items[texts.count - 1] : NULL;
}

struct strings toml_names(struct toml toml)
{
	struct strings names = { 0 };

	list_each (entry, toml)
		if (entry->key.count)
			list_push(&names, entry->key.items[0]);
	strings_sort_unique(&names);
	return names;
}
