/* One reviewed directory tree, and the paths in it that a sandbox has changed. */
#pragma once

#include "project/review/ledger.h"

/* Overlays are mounted with "userxattr", also by root. That keeps the kernel from writing redirects and metacopies. */
#define OVERLAY_XATTR(name) "user.overlay." name

/* A path that the upper directory holds or hides. */
struct change {
	const char *path; /* relative to the tree */
	size_t parent;    /* the index of the directory that holds this path */

	struct stamp real; /* the host's file now */
	struct stamp kept; /* the sandbox's file */
	struct stamp base; /* the host's file when the sandbox changed it */

	int64_t written; /* the ctime of what the upper directory has there, which may be a whiteout */
	bool in_upper;   /* false if the path is only hidden, by a whiteout or an opaque directory above it */
	bool opaque;     /* a directory that the sandbox made anew, so that no real file shows through it */
	bool differs;    /* false for a mere copy, and for a directory that only leads to changes */
	bool git_data;   /* it is or lies in a ".git", or lies in a git directory outside the project */

	const struct change *repository; /* the real git directory that is or holds this path, or NULL */
	bool names_commits;              /* a ref or a reflog in that directory */

	const char *obstacle;   /* why the change cannot be applied at all, or NULL */
	const char *spared;     /* why it is applied only if the user names it, or NULL */
	bool protected, masked; /* see protection.h */
	bool ignored;           /* see ignored.h */
	bool chosen;            /* see review_choose */
};

struct tree {
	const char *path;
	int real;    /* the host's directory */
	int overlay; /* the directory that holds the upper directory and the ledger */
	int upper;

	/* The first is "." itself. A directory comes before what is in it, and names are sorted. */
	struct LIST(struct change) changes;
};
