/* Command-line flags from tables. A flag fills one member of a struct, and --help comes from the same row. */
#pragma once

#include "libocispec/json.h"

struct flag {
	size_t offset;
	/* Its error need only say what was expected, since the flag's name is added. A bare switch gets "true". */
	int (*parse)(const char *text, void *member);

	const char *name;
	char letter;       /* or 0 */
	const char *value; /* what --help calls its value; NULL for a switch */
	const char *help;
};

struct flags {
	const struct flag *items;
	size_t count;
};

/* clang-format off */
#define FLAGS(table) { (table), array_count(table) }

/* FLAG(tag, member, name, letter, value, help) parses by the type of that member of `struct tag`. */
#define FLAG(tag, member, ...) FLAG_AS(_Generic(((struct tag *)0)->member, \
	bool: flag_switch,                                                 \
	opt_bool: flag_opt_switch,                                         \
	int: flag_count,                                                   \
	opt_u16: flag_opt_u16,                                             \
	opt_u64: flag_opt_u64,                                             \
	opt_i64: flag_opt_i64,                                             \
	const char *: flag_text,                                           \
	struct strings: flag_list), tag, member, __VA_ARGS__)

#define FLAG_AS(parser, tag, member, ...) { offsetof(struct tag, member), (parser), __VA_ARGS__ }
/* clang-format on */

int flag_switch(const char *text, void *member);
int flag_opt_switch(const char *text, void *member);
int flag_count(const char *text, void *member);
int flag_opt_u16(const char *text, void *member);
int flag_opt_u64(const char *text, void *member);
int flag_opt_i64(const char *text, void *member);
int flag_text(const char *text, void *member);
int flag_list(const char *text, void *member);

/* Returns the index of `text` in `words`, or fails with a message that lists them. */
int flag_choose(const char *text, struct strings words);

/* Decodes the JSON file that a flag names. `file` may be a pipe, or "-" for standard input. */
int flag_read_json(const struct json_type *type, const char *file, void *value);

/* A table and the struct that it fills. Flags with no parser are gathered, in order, in a json_map. */
struct flag_group {
	struct flags flags;
	void *target;
};
struct flag_groups LIST(struct flag_group);

enum flag_order {
	FLAGS_ANYWHERE,
	FLAGS_FIRST, /* flags end at the first argument */
};

/*
 * `words` starts with the name of the program or command, and is left as it is. Where two groups have a
 * flag of one name the first gets it. A name must be written in full.
 */
int flags_parse(struct flag_groups groups, enum flag_order order, struct strings words, struct strings *args);
