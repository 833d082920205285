/*
 * Git must write a few protected files in daily work: its configuration, the files that tie a worktree or a submodule
 * to its repository, and the steps of a rebase. These are judged by their content. Paths are relative to the top.
 */
#pragma once

#include "git/merge.h"
#include "project/verdict.h"

/*
 * Whether the host may get this content at `path`. `kind` is anything but GIT_FILE_CONFIG. A ".git" file makes its
 * directory a working tree, so this also guards the hooks that the repository's configuration names there.
 */
bool git_file_is_harmless(struct judge *judge, enum git_file kind, const char *path, struct bytes content);

/* Whether the real file may be deleted. A configuration may only if it is a nested repository's and runs nothing. */
bool git_file_may_go(struct judge *judge, enum git_file kind, const char *path, struct bytes content);

/* Fills in the members of `merge` that depend on where the configuration lies, and calls git_merge. */
int git_file_merge(struct judge *judge, const char *path, struct git_merge *merge);
