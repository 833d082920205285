/* The paths in git's index, versions 2 to 4. */
#pragma once

#include <limits.h>
#include <stdint.h>

#include "util/file.h"

enum git_hash_size {
	GIT_SHA1_SIZE = 20,
	GIT_SHA256_SIZE = 32,
};

struct git_index {
	struct bytes rest;
	uint32_t version, entries_left;
	enum git_hash_size hash_size;
	size_t length;
	char path[PATH_MAX];
};

/* An index ends where it is damaged, and what is not one has no entries. */
void git_index_begin(struct git_index *index, struct bytes content, enum git_hash_size hash_size);

/* Puts the next path in index->path. They come in the order of strcmp. */
bool git_index_next(struct git_index *index);

/* Those of `paths`, which are sorted, that a repository tracks. One that ends in "/" stands for all below it. */
struct strings git_index_filter(const char *git_dir, struct strings paths);
