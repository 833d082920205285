/* Reads git's index, in versions 2 to 4, split or not. A sandbox can write any bytes there. */
#pragma once

#include <limits.h>
#include <stdint.h>

#include "util/file.h"

enum git_hash_size {
	GIT_SHA1_SIZE = 20,
	GIT_SHA256_SIZE = 32,
};

/* What an entry stages. */
struct git_blob {
	uint8_t id[GIT_SHA256_SIZE];
	bool in_conflict;
};

struct git_index {
	struct bytes rest;
	uint32_t version, entries_left;
	enum git_hash_size hash_size;

	/* The current entry. */
	struct git_blob blob;
	size_t length;
	char path[PATH_MAX];
};

/* Starts reading an index in memory. A damaged index ends at the damage, and any other file has no entries. */
void git_index_begin(struct git_index *index, struct bytes content, enum git_hash_size hash_size);

/* Moves to the next entry, if there is one. Their paths come in the order of strcmp. */
bool git_index_next(struct git_index *index);

enum git_tracking {
	GIT_UNTRACKED,
	GIT_MODIFIED,
	GIT_UNMODIFIED,
};

/*
 * Looks up `path`, which is relative to the working tree, in the index of the directory `git_dir`. A tracked path is
 * GIT_UNMODIFIED only if `file` is open for reading, has at most 1 MiB, and has the staged content. `file` may be -1.
 * An index that cannot be read tracks nothing.
 */
enum git_tracking git_index_tracking(int git_dir, const char *path, int file);

/* Returns the tracked ones among the sorted `paths`. A path that ends in "/" is tracked if any file below it is. */
struct strings git_index_filter(const char *git_dir, struct strings paths);
