#include "libocispec/table.h"

const struct json_type json_bool = { .kind = JSON_KIND_BOOL, .size = sizeof(bool) };
const struct json_type json_u16 = { .kind = JSON_KIND_UNSIGNED, .size = sizeof(uint16_t) };
const struct json_type json_i32 = { .kind = JSON_KIND_SIGNED, .size = sizeof(int32_t) };
const struct json_type json_u32 = { .kind = JSON_KIND_UNSIGNED, .size = sizeof(uint32_t) };
const struct json_type json_i64 = { .kind = JSON_KIND_SIGNED, .size = sizeof(int64_t) };
const struct json_type json_u64 = { .kind = JSON_KIND_UNSIGNED, .size = sizeof(uint64_t) };
const struct json_type json_double = { .kind = JSON_KIND_DOUBLE, .size = sizeof(double) };
const struct json_type json_string = { .kind = JSON_KIND_STRING, .size = sizeof(const char *) };

#define MADE_OF(kind_, c_type, type)                                        \
	{                                                                   \
		.kind = (kind_), .size = sizeof(c_type), .element = &(type) \
	}

const struct json_type json_opt_bool = MADE_OF(JSON_KIND_OPTIONAL, opt_bool, json_bool);
const struct json_type json_opt_u16 = MADE_OF(JSON_KIND_OPTIONAL, opt_u16, json_u16);
const struct json_type json_opt_i32 = MADE_OF(JSON_KIND_OPTIONAL, opt_i32, json_i32);
const struct json_type json_opt_u32 = MADE_OF(JSON_KIND_OPTIONAL, opt_u32, json_u32);
const struct json_type json_opt_i64 = MADE_OF(JSON_KIND_OPTIONAL, opt_i64, json_i64);
const struct json_type json_opt_u64 = MADE_OF(JSON_KIND_OPTIONAL, opt_u64, json_u64);
const struct json_type json_strings = MADE_OF(JSON_KIND_LIST, struct strings, json_string);
const struct json_type json_string_map = MADE_OF(JSON_KIND_MAP, struct json_map, json_string);

struct json_item_layout json_item_layout(const struct json_type *type)
{
	const size_t word = sizeof(const char *);
	size_t size = type->element->size;

	if (type->kind != JSON_KIND_MAP)
		return (struct json_item_layout){ .size = size };
	return (struct json_item_layout){ .size = word + (size + word - 1) / word * word, .value_offset = word };
}
