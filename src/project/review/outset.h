/* How the real trees stood when a run began, which is kept until the ledgers cover that run. */
#pragma once

#include "guard/census.h"
#include "project/review/sandbox.h"

struct outset {
	const struct sandbox *sandbox;
	struct census census; /* each directory's inode, and what each git index staged */

	/* The census_key of everything in those directories. Few reviews need it. */
	uint64_t *paths;
	size_t path_count;
	bool tried_paths;
};

/* `store` is the guards'. */
int outset_save(const struct sandbox *sandbox, const char *store);

/* A missing one reads as empty, and then times alone must tell. */
struct outset outset_load(const struct sandbox *sandbox);

/* Returns whether it is known if there was a file at `path`, and puts that in *existed. */
bool outset_knows(struct outset *outset, const char *tree, const char *path, bool *existed);

int outset_remove(const struct sandbox *sandbox);
