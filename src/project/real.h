/* The real files of a project, which a sandbox may have shaped. No link is followed in any path here. */
#pragma once

#include "util/bytes.h"
#include "util/path_walk.h"

/* The host's path of `path`, which is relative to the project's top. */
const char *real_host_path(struct open_directory top, const char *path);

/* The path of `name` in `directory`. Both results and arguments are relative, and the top itself is "". */
const char *real_join(const char *directory, const char *name);
const char *real_parent(const char *path);

/*
 * Opens a clean host path. One that lies in the project is reached through the top's descriptor, so that it works
 * when the directories above the project are closed to us. Leaves the message to the caller.
 */
int real_open(struct open_directory top, const char *host_path, int flags);

/* Reads a regular file. Returns 1, or 0 if there is none that we can reach, or -1. */
int real_read(struct open_directory top, const char *host_path, size_t limit, struct bytes *content);

/*
 * For a file in which git names another path after `prefix`, such as ".git" or "commondir": sets *target to the
 * clean host path that it names, or to NULL if there is no such file.
 */
int real_read_pointer(struct open_directory top, const char *host_path, const char *prefix, const char **target);

/* The same for the text of such a file. Returns NULL if it names nothing. */
const char *real_pointer_target(const char *host_path, struct bytes text, const char *prefix);

/* Sets *git_dir to the git directory of a working tree, or to NULL if it has no ".git". */
int real_git_dir_of(struct open_directory top, const char *working_tree, const char **git_dir);

/* Finds the nearest working tree at or above a host directory. If there is none, *git_dir is NULL. */
int real_find_repository(struct open_directory top, const char *directory, const char **working_tree,
			 const char **git_dir);
