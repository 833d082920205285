/*
 * How a project stood when a run began. It is kept until the project has been swept, also across a
 * reboot. The guards' store holds:
 *
 *	runs/RUN.json   the baseline
 *	runs/RUN/       the sandbox's copies of git files, which it sees at GUARD_COPIES
 *	masked/HASH     an empty file for each path that has been masked
 *	walks/HASH.vN   what a walk remembers of a tree, and a review of a large git index
 */
#pragma once

#include "libocispec/guards.h"

#define GUARD_COPIES "/dev/git"
#define GUARD_COPIES_STATE "git" /* a link to the copies, in the container's state directory */

struct baseline {
	uint32_t format;
	const char *root, *id, *created; /* the container's */
	const char *audit;               /* the directory of its log */
	const char *run;                 /* from baseline_run_name */
	struct oci_guards guards;

	struct strings identities; /* "IDENTITY PATH" of all that is read-only or masked, sorted */
	struct json_map configs;   /* the text of each of guards.git_configs that could be read */
};

const char *baseline_run_name(const char *id, const char *created);

/* Fills in the rest from the members up to `guards`, and saves it. `label` is SELinux's for the copies, or NULL. */
int baseline_take(struct baseline *baseline, const char *label);

/* The runs that have a baseline. */
int baseline_list(const char *store, struct strings *runs);

/* Returns a descriptor to hand to baseline_claim. Fails with errno ENOENT if it is gone. */
int baseline_open(struct baseline *baseline, const char *store, const char *run);

/* Waits until nobody else sweeps this run. False if they have finished the job. */
bool baseline_claim(int fd);

int baseline_remove(const char *store, const char *run);

/* Whether a path, or a directory above it, is still the very file that the sandbox could not change. */
bool baseline_covers(const struct baseline *baseline, const char *path);

/* The host's directory of copies, and the name there of one of git_configs or git_excludes. */
const char *baseline_copies(const char *store, const char *run);
const char *baseline_copy_name(const char *path);

/* The file that exists if a path has ever been masked. */
const char *baseline_mask_mark(const char *store, const char *path);
