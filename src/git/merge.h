/*
 * A sandbox's changes to a git configuration are merged, key by key, into two files. The host's real file gets only
 * the harmless changes (see harmless.h). The held copy, which the sandbox sees without its logins, gets all of them.
 */
#pragma once

#include "git/config.h"

struct git_merge {
	const char *before; /* the text that the sandbox was shown, or "" if there was none */
	const char *after;  /* the text that it wrote, or "" for a deletion */
	const char *real;   /* the host's file now, with logins, or "" if there is none */
	const char *held;   /* the held copy now, with logins, or else the same as `real` */
	bool nested;        /* the repository is not the project's own */
	bool per_worktree;  /* the file is a config.worktree, so it may not define remotes */

	/* Whether a nested repository may have this core.worktree. NULL allows none. */
	bool (*is_working_tree)(const void *context, const char *value);
	const void *context;

	/* Results. */
	const char *new_real;
	const char *new_held;
	struct strings refused; /* the keys in which the two differ; if there is none, nothing needs to be held */
};

/* Fails if one of the texts is not valid. */
int git_merge(struct git_merge *merge);

/* Whether the todo list of a rebase runs no command. */
bool git_todo_is_harmless(struct bytes todo);
