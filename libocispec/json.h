/*
 * JSON to structs and back. Each struct has a table of its fields, which one decoder and one encoder read. The input
 * may be hostile, so its size, depth and number of values are limited. Decoded memory comes from the arena.
 *
 * Absent, 0 and -1 differ: an optional number is an opt_* value, and an optional object or string is
 * a pointer. `null` is absent, unknown keys are ignored, and a failure names the field's path.
 * A field given twice is refused. Names from a fixed set, such as a namespace's type, are checked by
 * the module that holds the table of them.
 */
#pragma once

#include "util/common.h"

enum {
	JSON_SIZE_MAX = 16 << 20,
	JSON_DEPTH_MAX = 32,
	JSON_VALUES_MAX = 2 << 20,
};

#define OPTIONAL(type)      \
	{                   \
		type value; \
		bool set;   \
	}

typedef struct OPTIONAL(bool) opt_bool;
typedef struct OPTIONAL(uint16_t) opt_u16;
typedef struct OPTIONAL(int32_t) opt_i32;
typedef struct OPTIONAL(uint32_t) opt_u32;
typedef struct OPTIONAL(int64_t) opt_i64;
typedef struct OPTIONAL(uint64_t) opt_u64;

/* An object whose keys are data, in the order written. */
struct json_pair {
	const char *key, *value;
};
struct json_map LIST(struct json_pair);

/* Describes one C type. libocispec/table.h tells how to write one. */
struct json_type;

/* Fills `value`, which is a zeroed struct of that type. */
int json_decode(const struct json_type *type, struct bytes text, void *value);

/* The same for a regular file. A failure names the file too. */
int json_load(const struct json_type *type, int at, const char *path, void *value);

enum json_style {
	JSON_COMPACT, /* one line, with no newline after it */
	JSON_PRETTY,
};

/* Leaves out what is absent. Any bytes in a string give valid JSON, and decode to the same bytes. */
struct bytes json_encode(const struct json_type *type, const void *value, enum json_style style);

/* The value of the last pair with that key, or NULL. */
const char *json_map_get(struct json_map map, const char *key);
