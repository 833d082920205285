/*
 * How to describe a struct to the decoder and the encoder:
 *
 *	static const struct json_field hook_fields[] = {
 *		JSON_FIELD(oci_hook, path, "path", .required = true),
 *		JSON_FIELD(oci_hook, args, "args"),
 *		JSON_FIELD(oci_hook, timeout, "timeout"),
 *	};
 *	static const struct json_type hook_type = JSON_OBJECT(oci_hook, hook_fields);
 *
 * JSON_FIELD knows a plain member by its C type. Any other takes JSON_FIELD_AS and a type:
 *
 *	JSON_FIELD_AS(oci_config, hooks, "hooks", &hooks_type),
 *	JSON_FIELD_AS(oci_config, root, "root", JSON_POINTER_TO(&root_type)),
 *	JSON_FIELD_AS(oci_hooks, prestart, "prestart", JSON_LIST_OF(&hook_type)),
 */
#pragma once

#include "libocispec/json.h"

enum json_kind {
	JSON_KIND_BOOL,
	JSON_KIND_SIGNED,
	JSON_KIND_UNSIGNED,
	JSON_KIND_DOUBLE,
	JSON_KIND_STRING,
	JSON_KIND_OBJECT,
	JSON_KIND_OPTIONAL,
	JSON_KIND_POINTER,
	JSON_KIND_LIST,
	JSON_KIND_MAP,
	JSON_KIND_KEYED,
};

struct json_field {
	const char *key;
	size_t offset;
	const struct json_type *type;

	bool required; /* must be read, and is written even if it is zero or empty */
	bool always;   /* may be absent, but is written even if it is zero or empty */

	/* For a string: returns NULL if it is good, else what it must be, such as "a page size". */
	const char *(*check)(const char *text);
};

struct json_type {
	enum json_kind kind;
	size_t size;
	const struct json_type *element;
	const struct json_field *fields;
	size_t field_count;
};

/* What every LIST looks like. */
struct json_list LIST(char);

enum {
	JSON_FIELDS_MAX = 64
};

/* The value of a struct json_type for `struct tag`. */
#define JSON_OBJECT(tag, table)                                                                                   \
	{                                                                                                         \
		.kind = JSON_KIND_OBJECT, .size = sizeof(struct tag), .fields = (table),                          \
		.field_count = sizeof(char[array_count(table) <= JSON_FIELDS_MAX ? (int)array_count(table) : -1]) \
	}

/* Each of these is a pointer to a type, made of a pointer to another. */
#define JSON_POINTER_TO(type) JSON_MADE_OF(JSON_KIND_POINTER, void *, type)
#define JSON_LIST_OF(type) JSON_MADE_OF(JSON_KIND_LIST, struct json_list, type)
/* {"KEY": VALUE, ...} as a LIST of struct { const char *key; TYPE value; }. */
#define JSON_MAP_OF(type) JSON_MADE_OF(JSON_KIND_MAP, struct json_list, type)
/* {"KEY": {...}, ...} as a LIST of structs whose first member, a string, takes the key. */
#define JSON_KEYED_LIST_OF(type) JSON_MADE_OF(JSON_KIND_KEYED, struct json_list, type)

#define JSON_MADE_OF(kind_, c_type, type) \
	(&(const struct json_type){ .kind = (kind_), .size = sizeof(c_type), .element = (type) })

/* After the key, or the type, may come .required, .always and .check. */
#define JSON_FIELD(tag, member, ...)                                                                     \
	{                                                                                                \
		.offset = offsetof(struct tag, member), .type = JSON_TYPE_OF(((struct tag *)0)->member), \
		.key = __VA_ARGS__                                                                       \
	}
#define JSON_FIELD_AS(tag, member, key_, ...)                                              \
	{                                                                                  \
		.offset = offsetof(struct tag, member), .key = (key_), .type = __VA_ARGS__ \
	}

extern const struct json_type json_bool, json_u16, json_i32, json_u32, json_i64, json_u64, json_double, json_string,
	json_opt_bool, json_opt_u16, json_opt_i32, json_opt_u32, json_opt_i64, json_opt_u64, json_strings,
	json_string_map;

/* clang-format off */
#define JSON_TYPE_OF(value) _Generic((value), \
	bool: &json_bool,                     \
	uint16_t: &json_u16,                  \
	int32_t: &json_i32,                   \
	uint32_t: &json_u32,                  \
	int64_t: &json_i64,                   \
	uint64_t: &json_u64,                  \
	double: &json_double,                 \
	const char *: &json_string,           \
	opt_bool: &json_opt_bool,             \
	opt_u16: &json_opt_u16,               \
	opt_i32: &json_opt_i32,               \
	opt_u32: &json_opt_u32,               \
	opt_i64: &json_opt_i64,               \
	opt_u64: &json_opt_u64,               \
	struct strings: &json_strings,        \
	struct json_map: &json_string_map)
/* clang-format on */

/* For the decoder and the encoder: where the items of a list, a map or a keyed list keep their parts. */
struct json_item_layout {
	size_t size, value_offset;
};
struct json_item_layout json_item_layout(const struct json_type *type);
