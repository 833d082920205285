/* From structs to text, as the tables say. */
#include <math.h>

#include "libocispec/table.h"

enum {
	FIRST_CAPACITY = 1024,
	NUMBER_SIZE = 32,
};

struct writer {
	struct buffer text;
	enum json_style style;
	size_t depth;
	bool fresh; /* nothing is in the innermost array or object yet */
};

static void put(struct writer *writer, const char *text)
{
	buffer_put(&writer->text, text, strlen(text));
}

PRINTF_LIKE(2) static void put_number(struct writer *writer, const char *format, ...)
{
	char digits[NUMBER_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(digits, sizeof(digits), format, args);
	va_end(args);
	put(writer, digits);
}

/* Returns how many bytes of `text` the escape stands for. */
static size_t put_escape(struct writer *writer, const char *text)
{
	static const char special[] = "\"\\\n\r\t";
	static const char letters[] = "\"\\nrt";
	const char *found = strchr(special, *text);
	uint32_t point;
	size_t length = text_character(text, &point);

	if (found)
		buffer_put(&writer->text, (char[]){ '\\', letters[found - special] }, 2);
	else if (length)
		put_number(writer, "\\u%04" PRIx32, point);
	else /* As in Python's surrogateescape: any JSON reader accepts it, and ours gets the byte back. */
		put_number(writer, "\\udc%02x", (unsigned char)*text);
	return length ? length : 1;
}

/* Characters that could control a terminal are escaped too, since people read this output. */
static void put_string(struct writer *writer, const char *text)
{
	put(writer, "\"");
	while (*text) {
		const char *end = text;

		for (size_t length; *end != '"' && *end != '\\' && (length = text_harmless_length(end));)
			end += length;
		buffer_put(&writer->text, text, (size_t)(end - text));
		text = *end ? end + put_escape(writer, end) : end;
	}
	put(writer, "\"");
}

static void break_line(struct writer *writer)
{
	if (writer->style != JSON_PRETTY)
		return;
	put(writer, "\n");
	for (size_t i = 0; i < writer->depth; i++)
		put(writer, "  ");
}

static void open_bracket(struct writer *writer, const char *bracket)
{
	put(writer, bracket);
	writer->depth++;
	writer->fresh = true;
}

static void close_bracket(struct writer *writer, const char *bracket)
{
	writer->depth--;
	if (!writer->fresh)
		break_line(writer);
	put(writer, bracket);
	writer->fresh = false;
}

/* `key` is NULL in an array. */
static void start_item(struct writer *writer, const char *key)
{
	if (!writer->fresh)
		put(writer, ",");
	writer->fresh = false;
	break_line(writer);
	if (key) {
		put_string(writer, key);
		put(writer, writer->style == JSON_PRETTY ? ": " : ":");
	}
}

/* These use memcpy, because the member is declared with another pointer or list type. */

static const void *load_pointer(const void *value)
{
	const void *pointer;

	memcpy(&pointer, value, sizeof(pointer));
	return pointer;
}

static struct json_list load_list(const void *value)
{
	struct json_list list;

	memcpy(&list, value, sizeof(list));
	return list;
}

static uint64_t load_unsigned(const void *value, size_t size)
{
	if (size == sizeof(uint16_t))
		return *(const uint16_t *)value;
	return size == sizeof(uint32_t) ? *(const uint32_t *)value : *(const uint64_t *)value;
}

static int64_t load_signed(const void *value, size_t size)
{
	return size == sizeof(int32_t) ? *(const int32_t *)value : *(const int64_t *)value;
}

/* Whether there is no value at all, not even a zero. */
static bool is_absent(const struct json_type *type, const void *value)
{
	if (type->kind == JSON_KIND_OPTIONAL)
		return !*((const bool *)value + type->element->size);
	return (type->kind == JSON_KIND_STRING || type->kind == JSON_KIND_POINTER) && !load_pointer(value);
}

/* Whether the value can be left out, because decoding would then give the same value. */
static bool is_zero(const struct json_type *type, const void *value)
{
	switch (type->kind) {
	case JSON_KIND_BOOL:
		return !*(const bool *)value;
	case JSON_KIND_SIGNED:
	case JSON_KIND_UNSIGNED:
		return load_unsigned(value, type->size) == 0;
	case JSON_KIND_DOUBLE:
		return *(const double *)value == 0;
	case JSON_KIND_OBJECT:
		for (size_t i = 0; i < type->field_count; i++)
			if (!is_zero(type->fields[i].type, (const char *)value + type->fields[i].offset))
				return false;
		return true;
	case JSON_KIND_LIST:
	case JSON_KIND_MAP:
	case JSON_KIND_KEYED:
		return load_list(value).count == 0;
	default:
		return is_absent(type, value);
	}
}

static void encode(struct writer *writer, const struct json_type *type, const void *value);

static void encode_object(struct writer *writer, const struct json_type *type, const char *object)
{
	open_bracket(writer, "{");
	for (const struct json_field *field = type->fields; field < type->fields + type->field_count; field++) {
		const void *member = object + field->offset;

		const bool writes_zero = field->required || field->always;

		if (writes_zero ? is_absent(field->type, member) : is_zero(field->type, member))
			continue;
		start_item(writer, field->key);
		encode(writer, field->type, member);
	}
	close_bracket(writer, "}");
}

static void encode_items(struct writer *writer, const struct json_type *type, struct json_list list)
{
	struct json_item_layout layout = json_item_layout(type);
	bool keyed = type->kind != JSON_KIND_LIST;

	open_bracket(writer, keyed ? "{" : "[");
	for (size_t i = 0; i < list.count; i++) {
		const char *item = list.items + i * layout.size;
		const char *key = keyed ? load_pointer(item) : NULL;

		start_item(writer, keyed && !key ? "" : key);
		encode(writer, type->element, item + layout.value_offset);
	}
	close_bracket(writer, keyed ? "}" : "]");
}

static void encode(struct writer *writer, const struct json_type *type, const void *value)
{
	if (is_absent(type, value) || (type->kind == JSON_KIND_DOUBLE && !isfinite(*(const double *)value))) {
		put(writer, "null");
		return;
	}

	switch (type->kind) {
	case JSON_KIND_BOOL:
		put(writer, *(const bool *)value ? "true" : "false");
		break;
	case JSON_KIND_SIGNED:
		put_number(writer, "%" PRId64, load_signed(value, type->size));
		break;
	case JSON_KIND_UNSIGNED:
		put_number(writer, "%" PRIu64, load_unsigned(value, type->size));
		break;
	case JSON_KIND_DOUBLE:
		put_number(writer, "%.15g", *(const double *)value);
		break;
	case JSON_KIND_STRING:
		put_string(writer, load_pointer(value));
		break;
	case JSON_KIND_OBJECT:
		encode_object(writer, type, value);
		break;
	case JSON_KIND_OPTIONAL:
		encode(writer, type->element, value);
		break;
	case JSON_KIND_POINTER:
		encode(writer, type->element, load_pointer(value));
		break;
	default:
		encode_items(writer, type, load_list(value));
	}
}

struct bytes json_encode(const struct json_type *type, const void *value, enum json_style style)
{
	struct writer writer = { .style = style };

	buffer_reserve(&writer.text, FIRST_CAPACITY);
	encode(&writer, type, value);
	break_line(&writer);
	return writer.text.bytes;
}
