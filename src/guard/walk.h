/*
 * A walk that costs one stat for each directory, however many files there are. It remembers what it found in
 * each directory, and lists one again only if its ctime has moved, which no sandbox can prevent or undo.
 * It follows no link, and opens nothing but directories.
 */
#pragma once

#include <limits.h>
#include <stdint.h>

#include "util/file.h"

enum {
	WALK_DEPTH_MAX = 100,
	WALK_PATH_MAX = PATH_MAX / 2,
};

enum walk_step {
	WALK_FAIL = -1,
	WALK_ENTER,
	WALK_SKIP,
};

enum walk_obstacle {
	WALK_TOO_DEEP,
	WALK_DENIED,
};

/* Paths are relative to the root, and last only for the call. A type is DT_DIR or the like. */
struct walker {
	void *context;

	/* The answer is remembered, so it must depend on nothing else. */
	bool (*is_notable)(void *context, const char *path, bool directory);

	/* Called for what is notable and for every link, parents first. */
	enum walk_step (*visit)(void *context, const char *path, unsigned char type, bool notable);

	/* A directory cannot be searched. After WALK_DENIED, WALK_ENTER has it tried once more. */
	enum walk_step (*blocked)(void *context, const char *path, enum walk_obstacle obstacle);

	size_t directories_max; /* or 0 for no limit */

	/* Unless NULL, called on leaving each directory. The inode is 0 for one that was not searched. */
	void (*leave)(void *context, const char *path, uint64_t inode);

	/* Unless NULL, gives a number to remember for every entry of every directory that is searched. */
	uint64_t (*key_of)(void *context, const char *path);
};

/* *memory is what an earlier walk of this root left there, or empty. If it is damaged it is not used. */
int walk_tree(int root, const struct walker *walker, struct bytes *memory);
