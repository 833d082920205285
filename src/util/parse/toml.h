/*
 * Enough of TOML to see what a file sets, and where. It reads all that is valid in 1.0 and 1.1. It is no validator: a
 * repeated key or a bad number passes, and is left for the program that owns the file to refuse.
 */
#pragma once

#include "util/common.h"

enum {
	TOML_DEPTH_MAX = 32 /* for the names in a key, and for brackets */
};

enum toml_kind {
	TOML_HEADER, /* [table] or [[table]] */
	TOML_SCALAR,
	TOML_ARRAY,        /* its items follow, each under the array's key */
	TOML_INLINE_TABLE, /* its members follow */
};

struct toml_entry {
	enum toml_kind kind;
	struct strings key;    /* every name from the top of the file down */
	const char *text;      /* of a scalar: a string's content, and any other as it is written */
	const char *statement; /* as written, with no comment after it; NULL for what is inside another entry */
};

/* In the order of the file. */
struct toml LIST(struct toml_entry);

/* A byte order mark is skipped. A failure names the line. */
int toml_parse(struct bytes text, struct toml *toml);

/* The entries at and below a key, which is cut off the start of theirs: toml_below(toml, "engine", "runtimes"). */
#define toml_below(toml, ...) toml_below_key(toml, strings_of(__VA_ARGS__))
struct toml toml_below_key(struct toml toml, struct strings key);

/* The scalar at a key, or the items of its array. */
#define toml_texts(toml, ...) toml_texts_at_key(toml, strings_of(__VA_ARGS__))
struct strings toml_texts_at_key(struct toml toml, struct strings key);

/* The last of those, or NULL. */
#define toml_text(toml, ...) toml_text_at_key(toml, strings_of(__VA_ARGS__))
const char *toml_text_at_key(struct toml toml, struct strings key);

/* The names at the top, sorted. */
struct strings toml_names(struct toml toml);
