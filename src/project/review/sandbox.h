/*
 * A sandbox that outlives its run: one with a name, or one whose changes await review. Its directory holds:
 *
 *	sandbox.json            its record
 *	census, paths           during a run: the start snapshot (snapshot.h)
 *	HASH/upper, HASH/work   an overlay's upper and work directories, over a reviewed tree or in the home
 *	HASH/ledger             for a reviewed tree: how each changed file stood when the sandbox changed it
 *	HASH/drafts             during an apply: the temporary names that it may have left in the tree
 *	trash/                  what is being removed
 *
 * Whoever changes any of this holds the lock, and has seen that the record's container has ended.
 */
#pragma once

#include "libocispec/sandbox.h"

#define SANDBOXES "sandboxes"
#define PROJECTS "projects" /* each project's held changes, under its project_key */

struct sandbox_record {
	uint32_t format;
	struct oci_kept kept; /* the settings of its last start, but with the trees of all its starts */

	const char *root, *id, *created; /* of its last container */
	opt_i64 since; /* when that container started, in nanoseconds; unset once the ledgers cover its run */
};

struct sandbox {
	const char *name, *path;
	bool held; /* it is a project's store of held changes, which belongs to no one container */
	int dir;
	struct sandbox_record record;
};

/* Returns 1, or 0 if there is no sandbox at `path`, or -1. */
int sandbox_open_optional(struct sandbox *sandbox, const char *path);

/* The same, but a missing sandbox is a failure. */
int sandbox_open(struct sandbox *sandbox, const char *path);

/* Also waits for the lock. With `create`, a missing sandbox is made, and has an empty record. */
int sandbox_open_locked(struct sandbox *sandbox, const char *path, bool create);

void sandbox_close(struct sandbox *sandbox);
int sandbox_save(struct sandbox *sandbox);

/* The directory for the overlay on `covered`, in the sandbox at `path`. */
const char *sandbox_layer_path(const char *path, const char *covered);

/* Makes that directory, with its upper and work directories, if they are missing. Held changes get a state directory.
 */
int sandbox_make_layer(const struct sandbox *sandbox, const struct oci_layer *layer);

/* If the locked sandbox's project now has the path `project`, renames the layers and saves the record to match. */
int sandbox_follow_project(struct sandbox *sandbox, const char *project);

/* Moves a file or tree into the trash in one step, and then removes it. A missing file is no failure. */
int sandbox_throw_away(const struct sandbox *sandbox, int at, const char *name);

int sandbox_remove(const struct sandbox *sandbox);
