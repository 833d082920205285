/* What a walk remembers: a tree of nodes, each followed by its children in the order of their names. */
#pragma once

#include <stdint.h>

#include "util/file.h"

/* Tells one state of a directory from any other. No inode, or no valid time, stands for "list it again". */
struct walk_stamp {
	uint64_t inode;
	int64_t seconds, nanoseconds;
};

struct walk_node {
	struct walk_stamp stamp;
	uint64_t size; /* with all below it */
	uint32_t keys; /* how many of them follow the name: see walker.key_of */
	uint8_t type, notable;
	char name[];
};

/* NULL unless all of `memory` is a well-formed tree. */
const struct walk_node *walk_node_root(struct bytes memory);

/* The child after `child`, or the first for NULL. A NULL parent has none. */
const struct walk_node *walk_node_next(const struct walk_node *parent, const struct walk_node *child);

struct bytes walk_node_keys(const struct walk_node *node);

/* Appends the keys of all nodes. `memory` is what a walk has just left. */
void walk_memory_collect_keys(struct bytes memory, struct buffer *keys);

/* The nodes begun before the matching end are the children. */
size_t walk_writer_begin(struct buffer *writer, const char *name, uint8_t type, bool notable);
void walk_writer_add_keys(struct buffer *writer, size_t node, struct bytes keys); /* before any child */
void walk_writer_end(struct buffer *writer, size_t node, struct walk_stamp stamp);
