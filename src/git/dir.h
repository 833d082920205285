/* How git's directories are laid out and point at each other. Nothing here runs git. Paths are absolute. */
#pragma once

#include "git/config.h"

/* What git executes or obeys in a git directory, besides "config". NULL ends it. */
extern const char *const git_dir_trusted[];

/* Whether git would take this directory for one of its own, whatever its name. */
bool git_dir_is_one(const char *directory);

/* The path in a file of one line, after `prefix`, as it is written. NULL if there is no such file. */
const char *git_dir_read_line(const char *file, const char *prefix);

/* Where a ".git" file points, or the "gitdir" file of a worktree's directory. The result is clean, or NULL. */
const char *git_dir_pointed_at(const char *pointer);
const char *git_dir_back_pointer(const char *git_dir);

/* The git directory of a working tree, or NULL if it has no ".git". */
const char *git_dir_of(const char *working_tree);

/* Whether this is COMMON/worktrees/NAME, and says so. */
bool git_dir_is_worktree(const char *git_dir);

/* COMMON for such a one, and else the directory itself. */
const char *git_dir_common(const char *git_dir);

/* Empty if its "config" cannot be read. */
struct git_settings git_dir_settings(const char *git_dir);

/* Whether a git directory names this working tree as its own, as that of a worktree or a submodule does. */
bool git_dir_points_back(const char *git_dir, const char *working_tree);

/* Whether a path is ".git/modules" or below it, where git takes what it finds for a submodule's directory. */
bool git_dir_holds_submodules(const char *path);

/* `path` if it is absolute, and else the same seen from `directory`. Not cleaned. */
const char *git_path_from(const char *directory, const char *path);
