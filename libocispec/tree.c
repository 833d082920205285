/*
 * Parses JSON into a tree. This is the only file that uses yajl. yajl's own tree has no depth limit, hides embedded
 * NULs, and does not record a value's position.
 */
#include "libocispec/tree.h"

#include <ctype.h>
#include <sys/param.h>
#include <yajl/yajl_parse.h>

#define QUOTE_IT "keys and strings go in double quotes"

struct parser {
	yajl_handle yajl;
	enum json_syntax syntax;
	struct bytes text;
	size_t skipped; /* the byte order mark before it */
	size_t counted; /* how much of the text `line` accounts for */
	unsigned line;

	struct json_node *open;  /* the innermost unfinished array or object */
	struct json_node **link; /* where the next node goes */
	struct json_node *keyed; /* a member that awaits its value */
	size_t depth, values;
};

static const char *path_of(const struct json_node *node)
{
	if (!node->parent)
		return "";

	const char *above = path_of(node->parent);
	if (node->key)
		return arena_printf("%s%s%.64s", above, *above ? "." : "", node->key);

	size_t index = 0;
	for (const struct json_node *item = node->parent->first; item != node; item = item->next)
		index++;
	return arena_printf("%s[%zu]", above, index);
}

void json_fail_record(const struct json_node *node, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	const char *message = arena_vprintf(format, args);
	va_end(args);

	errno = EINVAL;
	fail_record("line %u: %.512s %s", node->line, node->parent ? path_of(node) : "the JSON text", message);
}

int json_expect(const struct json_node *node, enum json_node_kind kind)
{
	static const char *const names[] = {
		[JSON_NODE_NULL] = "null",       [JSON_NODE_BOOL] = "true or false", [JSON_NODE_NUMBER] = "a number",
		[JSON_NODE_STRING] = "a string", [JSON_NODE_ARRAY] = "an array",     [JSON_NODE_OBJECT] = "an object",
	};

	if (node->kind == kind)
		return 0;
	return json_fail(node, "must be %s, not %s", names[kind],
			 node->kind == JSON_NODE_BOOL ? node->text : names[node->kind]);
}

static unsigned line_at(struct parser *parser, size_t offset)
{
	for (; parser->counted < offset && parser->counted < parser->text.size; parser->counted++)
		parser->line += parser->text.data[parser->counted] == '\n';
	return parser->line;
}

static unsigned offset_now(const struct parser *parser)
{
	return (unsigned)(parser->skipped + yajl_get_bytes_consumed(parser->yajl));
}

static struct json_node *append_node(struct parser *parser)
{
	struct json_node *node = arena_new(struct json_node);

	node->line = line_at(parser, yajl_get_bytes_consumed(parser->yajl));
	node->parent = parser->open;
	*parser->link = node;
	parser->link = &node->next;
	return node;
}

static struct json_node *add_value(struct parser *parser, enum json_node_kind kind, const char *text)
{
	struct json_node *node = parser->keyed ? parser->keyed : append_node(parser);

	parser->keyed = NULL;
	node->kind = kind;
	node->text = text;
	node->inside = node->end = offset_now(parser);
	if (++parser->values > JSON_VALUES_MAX) {
		json_fail_record(node, "is past the limit of %d values", JSON_VALUES_MAX);
		return NULL;
	}
	return node;
}

/* The encoder writes a byte that is not UTF-8 as \udc80 to \udcff, which yajl has made three bytes. */
static char *copy_string(const unsigned char *bytes, size_t size)
{
	char *copy = arena_copy(bytes, size);

	if (!memchr(bytes, 0xed, size))
		return copy;

	char *end = copy;
	for (size_t i = 0; i < size; i++) {
		if (i + 2 < size && bytes[i] == 0xed && (bytes[i + 1] & 0xfe) == 0xb2) {
			*end++ = (char)(bytes[i + 1] << 6 | (bytes[i + 2] & 0x3f));
			i += 2;
		} else {
			*end++ = (char)bytes[i];
		}
	}
	*end = '\0';
	return copy;
}

/* yajl's callbacks return whether to go on. */

static int refuse_nul(const struct json_node *node, const unsigned char *bytes, size_t size)
{
	if (!memchr(bytes, '\0', size))
		return true;
	json_fail_record(node, "must not contain a NUL character");
	return false;
}

static int on_null(void *parser)
{
	return add_value(parser, JSON_NODE_NULL, NULL) != NULL;
}

static int on_bool(void *parser, int value)
{
	return add_value(parser, JSON_NODE_BOOL, value ? "true" : "false") != NULL;
}

static int on_number(void *parser, const char *digits, size_t size)
{
	return add_value(parser, JSON_NODE_NUMBER, arena_copy(digits, size)) != NULL;
}

static int on_string(void *parser, const unsigned char *bytes, size_t size)
{
	const struct json_node *node = add_value(parser, JSON_NODE_STRING, copy_string(bytes, size));

	return node && refuse_nul(node, bytes, size);
}

static int on_key(void *context, const unsigned char *bytes, size_t size)
{
	struct parser *parser = context;

	parser->keyed = append_node(parser);
	parser->keyed->key = copy_string(bytes, size);
	return refuse_nul(parser->keyed, bytes, size);
}

static int open_value(struct parser *parser, enum json_node_kind kind)
{
	struct json_node *node = add_value(parser, kind, NULL);

	if (!node)
		return false;
	if (++parser->depth > JSON_DEPTH_MAX) {
		json_fail_record(node, "is nested deeper than the limit of %d levels", JSON_DEPTH_MAX);
		return false;
	}
	parser->open = node;
	parser->link = &node->first;
	return true;
}

static int on_object(void *parser)
{
	return open_value(parser, JSON_NODE_OBJECT);
}

static int on_array(void *parser)
{
	return open_value(parser, JSON_NODE_ARRAY);
}

static int on_close(void *context)
{
	struct parser *parser = context;

	parser->depth--;
	parser->open->end = offset_now(parser);
	parser->link = &parser->open->next;
	parser->open = parser->open->parent;
	return true;
}

static const yajl_callbacks callbacks = {
	.yajl_null = on_null,
	.yajl_boolean = on_bool,
	.yajl_number = on_number,
	.yajl_string = on_string,
	.yajl_start_map = on_object,
	.yajl_map_key = on_key,
	.yajl_end_map = on_close,
	.yajl_start_array = on_array,
	.yajl_end_array = on_close,
};

static int not_json(struct parser *parser, size_t offset, const char *reason)
{
	errno = EINVAL;
	return fail("line %u: not valid JSON: %.*s", line_at(parser, offset), (int)strcspn(reason, "\n"), reason);
}

/* Where no value is awaited, only a comma can make the parser stop at the right closing bracket. */
static bool stopped_after_last_comma(const struct parser *parser, size_t offset, const char *message)
{
	return text_after(message, "parse error") && parser->open && !parser->keyed && offset > 0 &&
	       offset <= parser->text.size && !strstr(message, "EOF") &&
	       parser->text.data[offset - 1] == (parser->open->kind == JSON_NODE_ARRAY ? ']' : '}');
}

/* Describes an unexpected character. One that is not ASCII may look like a space or a quote, so its number is given. */
static const char *stray_character(const struct parser *parser, size_t offset)
{
	const size_t start = offset > 0 ? offset - 1 : 0;
	const char *rest = arena_copy(parser->text.data + start, MIN(parser->text.size - start, sizeof(uint32_t)));
	uint32_t point;

	if (*rest == '#' && parser->syntax == JSON_WITH_COMMENTS)
		return "unexpected #; a comment starts with //";
	if (!*rest || !text_character(rest, &point))
		return "unexpected bytes; save the file as UTF-8";
	if (!isascii(*rest) || !isgraph(*rest))
		return arena_printf("unexpected character U+%04X; JSON has plain spaces and double quotes", point);
	return arena_printf("unexpected %c; " QUOTE_IT, *rest);
}

/* If lines end with a carriage return alone, a // comment takes in the rest of the file. */
static bool lines_end_with_cr(struct bytes text)
{
	return text.size && memchr(text.data, '\r', text.size) && !memchr(text.data, '\n', text.size);
}

/* Replaces those of yajl's messages that do not tell a person what to change. */
static const char *reworded(const struct parser *parser, size_t offset, const char *reason)
{
	if (text_after(reason, "invalid char in json text"))
		return stray_character(parser, offset);
	if (text_after(reason, "invalid string in json text"))
		return "unexpected word; " QUOTE_IT;
	if (text_after(reason, "probable comment"))
		return "this file cannot have comments";
	if (text_after(reason, "premature EOF") && lines_end_with_cr(parser->text))
		return "a line ends with CR alone; save the file with LF or CRLF";
	if (text_after(reason, "premature EOF"))
		return parser->values ? "it ends before a bracket, quote or comment is closed"
				      : "there is no value in it, not even {}";
	return reason;
}

static int syntax_error(struct parser *parser, size_t offset)
{
	unsigned char *message = yajl_get_error(parser->yajl, false, NULL, 0);
	const char *reason = message ? strstr((char *)message, ": ") : NULL;

	if (reason && stopped_after_last_comma(parser, offset, (char *)message))
		not_json(parser, offset, "a comma follows the last item; remove it");
	else
		not_json(parser, offset, reason ? reworded(parser, offset, reason + 2) : "syntax error");
	yajl_free_error(parser->yajl, message);
	return -1;
}

/* Whether `at` starts with \ud and then one of `digits`. */
static bool is_surrogate(const char *at, const char *end, const char *digits)
{
	return end - at >= 6 && at[0] == '\\' && at[1] == 'u' && (at[2] == 'd' || at[2] == 'D') && at[3] &&
	       strchr(digits, at[3]);
}

/* After half a surrogate pair yajl drops a character, and can then read past the string. */
static int check_surrogates(struct parser *parser)
{
	const char *end = parser->text.data + parser->text.size;

	for (const char *at = parser->text.data; end - at > 1; at += 2) {
		at = memchr(at, '\\', (size_t)(end - at - 1));
		if (!at)
			break;
		if (is_surrogate(at, end, "89abAB") && !is_surrogate(at + 6, end, "cdefCDEF"))
			return not_json(parser, (size_t)(at - parser->text.data), "half a surrogate pair");
	}
	return 0;
}

static int run_parser(struct parser *parser)
{
	yajl_status status = yajl_parse(parser->yajl, (unsigned char *)parser->text.data, parser->text.size);
	size_t offset = yajl_get_bytes_consumed(parser->yajl);

	/* A newline ends a last comment or number, and exposes a stray open string, which yajl lets pass. */
	if (status == yajl_status_ok)
		status = yajl_parse(parser->yajl, (const unsigned char *)"\n", 1);
	if (status == yajl_status_ok)
		status = yajl_complete_parse(parser->yajl);
	if (status == yajl_status_error)
		return syntax_error(parser, offset);
	return status == yajl_status_ok ? 0 : -1;
}

const struct json_node *json_parse(struct bytes text, enum json_syntax syntax)
{
	struct json_node *root = NULL;
	struct parser parser = { .syntax = syntax, .text = bytes_past_byte_order_mark(text), .line = 1, .link = &root };

	if (text.size > JSON_SIZE_MAX) {
		errno = EFBIG;
		return fail_null("the JSON text is larger than the limit of %d bytes", JSON_SIZE_MAX);
	}
	if (check_surrogates(&parser) < 0)
		return NULL;

	parser.skipped = text.size - parser.text.size;
	parser.yajl = yajl_alloc(&callbacks, NULL, &parser);
	yajl_config(parser.yajl, yajl_allow_comments, syntax == JSON_WITH_COMMENTS);
	/* Paths and environment variables need not be valid UTF-8. */
	yajl_config(parser.yajl, yajl_dont_validate_strings, true);

	int result = run_parser(&parser);
	yajl_free(parser.yajl);
	return result < 0 ? NULL : root;
}
