/*
 * What a sandbox has changed in one tree: the overlay's upper directory, held against the real files. Reading
 * it costs as much as the changes, and never walks the rest of the tree. The upper directory is hostile
 * input.
 */
#pragma once

#include "project/review/sandbox.h"
#include "project/review/stamp.h"

/* We mount with "userxattr", root too. That also keeps the kernel from writing redirects and metadata copies. */
#define OVERLAY_XATTR(name) "user.overlay." name

enum {
	CHANGES_DEPTH_MAX = 256,
	CHANGES_PATH_MAX = 3800,
};

/* A path that the layer has, or hides. */
struct change {
	const char *path; /* relative to the tree */
	size_t parent;    /* its index */

	struct stamp real, kept; /* the tree's file, and the sandbox's */
	struct stamp base;       /* the tree's file when the sandbox changed it */

	bool in_layer; /* else something above it hides it */
	bool opaque;   /* a directory that the sandbox made anew, so that nothing real shows through it */
	bool differs;  /* else the layer has it only as a copy, or as the way to something */

	const char *obstacle; /* why it cannot be applied at all, or NULL */
	bool protected;       /* see protection.h */
	bool chosen;          /* see review_choose */
};

struct tree {
	const char *path;
	int real, layer, upper;

	/* The first is "." itself. A directory comes before what is in it, and names are sorted. */
	struct LIST(struct change) changes;
};

/* Opens one of the sandbox's trees. Without a layer, `layer` and `upper` are -1 and there are no changes. */
int tree_open(struct tree *tree, const struct sandbox *sandbox, const char *path);
void tree_close(struct tree *tree);

/* Fills in the changes, and alters nothing. */
int tree_read_changes(struct tree *tree, const struct sandbox *sandbox);

/* How the user has changed the real file meanwhile, in words, or NULL if they have not. */
const char *change_conflict(const struct change *change);
