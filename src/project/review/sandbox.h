/*
 * A sandbox that outlives its run: one with a name, or one whose changes await review. A project's held changes are
 * stored in the same way. The directory holds:
 *
 *	sandbox.json   the record
 *	HASH/          a layer (layer.h), over a guarded tree or in the home
 *	HASH/ledger    for a guarded tree: how each changed file stood when the sandbox changed it
 *	HASH/drafts    during an apply: the temporary names that it may have left in the tree
 *	HASH-state/    with held changes: what the project view remembers of the tree
 *	trash/         what is being removed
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
	struct strings git_configs;      /* the user's and the system's, which may name hooks in every repository */

	/* When a container on the kernel's overlay started, in nanoseconds. It is unset once the ledgers cover that
	 * run. */
	opt_i64 since;
};

struct sandbox {
	const char *name, *path;
	bool held;    /* it is a project's store of held changes, which belongs to no one container */
	bool damaged; /* it failed to open because its record is damaged or lost */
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

/* Removes a damaged sandbox, unless the project view is still serving it. */
int sandbox_remove_damaged(const char *path);

/* Runs may differ in their patterns. This makes those of `kept` as strict as an earlier run's too. */
void sandbox_tighten_patterns(struct oci_kept *kept, const struct oci_kept *earlier);
