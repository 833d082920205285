/* The "guards" section of agentRunc. Every path is the host's and has no link in it, unless it says otherwise. */
#pragma once

#include "libocispec/json.h"

/* The values of the four policy keys. */
struct oci_guard_globs {
	struct strings mask, unmask, protect, unprotect;
};

struct oci_guards {
	/* What is guarded: each project, then the first one's git directory if that lies elsewhere. */
	struct strings trees;
	struct strings projects; /* the trees in which the patterns apply */
	struct strings frozen;   /* the trees that the sandbox cannot write, which need only masks and copies */
	struct oci_guard_globs globs;

	/* From each place in the container where some of a tree can be seen, to the directory seen there. */
	struct json_map views;

	/* Each is sorted. A pinned directory cannot be renamed or removed. */
	struct strings pinned, read_only, masked;

	const char *store; /* where the guards keep their data; NULL if there are no trees */
	bool reviewed;     /* writes go to a layer, so there is nothing to sweep */

	/* Git files of which the sandbox gets a copy of its own, and the text to add to each copy. */
	struct json_map git_configs, git_excludes;

	/* Names that do not exist, and that a guarded file would make the host use if they did. */
	struct strings absent;
};

extern const struct json_type oci_guards_type;
