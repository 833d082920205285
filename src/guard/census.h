/*
 * A number for each of some paths, as they stood at a start: a directory's inode, or the digest of a git
 * index. It tells a review what the user has swapped or merely refreshed during the run, which times cannot.
 */
#pragma once

#include <stdint.h>

#include "util/file.h"

struct census_line {
	uint64_t key, value; /* a value of 0: it was there, but was not looked into */
};
struct census LIST(struct census_line);

/* `path` is relative to the tree, whose top is "" or ".". */
uint64_t census_key(const char *tree, const char *path);
void census_add(struct census *census, const char *tree, const char *path, uint64_t value);

/* Its stored form, which never leaves this machine. */
struct bytes census_bytes(struct census census);
struct census census_from(struct bytes bytes);

/* In one that census_from gave. NULL if it has no such line. */
const uint64_t *census_find(struct census census, const char *tree, const char *path);
