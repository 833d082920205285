/*
 * A JSON text as a tree, for a reader that needs more than a table gives: keys that are data, values
 * of several shapes, or line numbers. Everything is in the arena. No key or string holds a NUL.
 */
#pragma once

#include "libocispec/json.h"

enum json_node_kind {
	JSON_NODE_NULL,
	JSON_NODE_BOOL,
	JSON_NODE_NUMBER,
	JSON_NODE_STRING,
	JSON_NODE_ARRAY,
	JSON_NODE_OBJECT,
};

struct json_node {
	enum json_node_kind kind;
	unsigned line;        /* from 1; of its key, if it has one */
	const char *key;      /* of an object's member, else NULL */
	const char *text;     /* a string, a number as written, "true" or "false"; else NULL */
	unsigned inside, end; /* offsets in the text: just past an opening bracket, and past the value */
	struct json_node *parent, *first, *next;
};

/* Each member of an object or item of an array, in the order written. A repeated key comes twice. */
#define json_each(child, node) for (const struct json_node *child = (node)->first; (child); (child) = (child)->next)

enum json_syntax {
	JSON_PLAIN,
	JSON_WITH_COMMENTS,
};

/* A byte order mark is skipped. A failure names the line. */
const struct json_node *json_parse(struct bytes text, enum json_syntax syntax);

enum json_keys {
	JSON_LENIENT, /* as Go reads them: case does not matter, and an unknown key is ignored */
	JSON_STRICT,  /* an unknown key is a failure */
};

/* Fills `value`, which is zeroed, from any part of a tree. */
int json_decode_node(const struct json_type *type, const struct json_node *node, enum json_keys keys, void *value);

/* Records "line 3: mounts[0].type " followed by the message, sets errno to EINVAL, and is -1. */
#define json_fail(node, ...) (json_fail_record(node, __VA_ARGS__), -1)
void json_fail_record(const struct json_node *node, const char *format, ...) PRINTF_LIKE(2);

/* Fails unless the node is of that kind. */
int json_expect(const struct json_node *node, enum json_node_kind kind);
