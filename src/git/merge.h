/*
 * Of the changes that a sandbox made to a git configuration, only those on a short list reach the host: the
 * ones that daily work makes, and that can neither run a program nor send a push somewhere new.
 */
#pragma once

#include "git/config.h"

struct git_merge {
	const char *git_dir;
	const char *before; /* the text that the sandbox was given, or NULL if it made the repository */
	struct bytes after;
	const char *onto; /* the text to change */

	/* Results. */
	const char *text;
	struct strings refused; /* the keys that were left out */
};

/* Fails if one of the texts is not valid. */
int git_merge(struct git_merge *merge);
