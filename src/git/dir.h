/* How git's directories are laid out and point at each other. Paths are absolute, and no link in them is followed. */
#pragma once

#include "git/config.h"

/* The names that git runs or obeys in a git directory, besides "config". The array ends with NULL. */
extern const char *const git_dir_trusted[];

/* Whether git would take this directory for a git directory, whatever its name. */
bool git_dir_is_one(const char *directory);

/* Returns what follows `prefix` in a file of one line, or NULL if the file cannot be read or starts otherwise. */
const char *git_dir_read_line(const char *file, const char *prefix);

/* Where a ".git" file points, or the "gitdir" file of a worktree's directory. The result is clean, or NULL. */
const char *git_dir_pointed_at(const char *pointer);
const char *git_dir_back_pointer(const char *git_dir);

/* The git directory of a working tree, or NULL if it has no ".git". */
const char *git_dir_of(const char *working_tree);

/* Whether this is COMMON/worktrees/NAME, and its "commondir" file points at COMMON. */
bool git_dir_is_worktree(const char *git_dir);

/* Returns COMMON for a worktree's git directory, and any other git directory itself. */
const char *git_dir_common(const char *git_dir);

/* Returns the settings in the directory's "config", or none if that file cannot be read. */
struct git_settings git_dir_settings(const char *git_dir);

/* Whether a git directory names this working tree as its own, as that of a worktree or a submodule does. */
bool git_dir_points_back(const char *git_dir, const char *working_tree);

/* Whether a path is ".git/modules" or below it, where git takes what it finds for a submodule's directory. */
bool git_dir_holds_submodules(const char *path);

/* Returns `path` if it is absolute, and otherwise `path` joined to `directory`. The result is not cleaned. */
const char *git_path_from(const char *directory, const char *path);
