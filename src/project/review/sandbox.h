/*
 * A sandbox that outlives its run: one with a name, or one whose changes await review. Its directory holds:
 *
 *	sandbox.json            its record
 *	census, paths           during a run: see outset.h
 *	HASH/upper, HASH/work   an overlay's writable layer, over a reviewed tree or in the home
 *	HASH/ledger             for a reviewed tree: how each changed file stood when the sandbox changed it
 *	HASH/drafts             during an apply: the temporary names that it may have left in the tree
 *	trash/                  what is being removed
 *
 * Whoever changes any of this holds the lock, and has seen that the record's container has ended.
 */
#pragma once

#include "libocispec/sandbox.h"

#define SANDBOXES "sandboxes"

struct sandbox_record {
	uint32_t format;
	struct oci_kept kept; /* as its last start had it, but with the trees of all its starts */

	const char *root, *id, *created; /* of its last container */
	opt_i64 since;                   /* when that began, in nanoseconds, until the ledgers cover what it wrote */
};

struct sandbox {
	const char *name, *path;
	int dir;
	struct sandbox_record record;
};

/* Fails with errno ENOENT if there is none at `path`. */
int sandbox_open(struct sandbox *sandbox, const char *path);

/* The same, once it has the lock. With `create`, a missing one is made, and has an empty record. */
int sandbox_open_locked(struct sandbox *sandbox, const char *path, bool create);

void sandbox_close(struct sandbox *sandbox);
int sandbox_save(struct sandbox *sandbox);

/* The directory of the layer over `covered`, in the sandbox at `path`. */
const char *sandbox_layer_path(const char *path, const char *covered);

/* Makes it, if it is missing. */
int sandbox_make_layer(const struct sandbox *sandbox, const struct oci_layer *layer);

/* Takes a file or tree out of a layer in one step, and then removes it. A missing one is no failure. */
int sandbox_throw_away(const struct sandbox *sandbox, int at, const char *name);

int sandbox_remove(const struct sandbox *sandbox);
