/* What the files of the sweep share. */
#pragma once

#include "guard/survey.h"
#include "guard/sweep.h"

void sweep_note_failure(struct sweep *sweep);

/* Sets the file `from` aside, under the name of `path`, or notes the failure. */
int sweep_set_aside(struct sweep *sweep, const char *from, const char *path, const char *reason);

/* The same for a file that nothing vouches for, if there is one. */
void sweep_if_new(struct sweep *sweep, const char *path);

/* Also for a link on the way to it, which would lead the host to a file of the sandbox's just as well. */
void sweep_way_to(struct sweep *sweep, const char *path);

void sweep_git(struct sweep *sweep, const struct survey *survey);
void sweep_worktrees(struct sweep *sweep, const struct survey *survey);

/* Whether a path in a worktree holds nothing but what the guarded path in the main working tree does. */
bool sweep_is_checked_out(const struct sweep *sweep, const char *path);
