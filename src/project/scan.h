/*
 * Finds the aliases in a project: the paths that are guarded although their own names do not say so. These are the
 * targets of guarded links, hard links to guarded files, and the hooks, programs and includes that a git
 * configuration names. The scan follows no link and opens nothing but directories and git's own small files.
 */
#pragma once

#include "project/verdict.h"

struct scan {
	size_t directories_max; /* or 0 for no limit; the shallowest directories are searched first */
	bool (*gives_up)(void); /* is asked now and then, unless it is NULL */

	/* Results. */
	bool complete;
	struct strings guarded; /* the sorted paths that exist and are guarded, less those in a guarded directory */
	struct strings sockets; /* host paths */
};

/* Reads the configuration of the project's own repository and these further files, which may lie outside it. */
int scan_settings(struct judge *judge, struct strings config_files);

/* Searches the whole project, apart from dependencies and git's objects. Call scan_settings first. */
int scan_project(struct judge *judge, struct scan *scan);

/* These take in what has changed since: all below a directory, only its entries, or one path with its verdict. */
int scan_subtree(struct judge *judge, const char *path, struct verdict verdict);
int scan_directory(struct judge *judge, const char *path, struct verdict verdict);
int scan_path(struct judge *judge, const char *path, mode_t type, struct verdict verdict);

/*
 * The user may move a guarded file, or its directory, where no watch reports it. If this file was guarded at a path
 * that it has left, the whole project is searched again. Returns 1 after such a search, and else 0, or -1.
 */
int scan_if_moved(struct judge *judge, const struct stat *status);

/* Keeps a sandbox from changing where a host path leads. Sets *end to that place, or to NULL. */
int scan_guard_way(struct judge *judge, const char *host_path, const char **end);

/*
 * Guards what the configuration of `git_dir` names in a working tree that a sandbox wants to make. Both are host paths.
 * Returns 1 if it names an existing ordinary file, and else 0, or -1. Such a file stays ordinary, so that a second
 * attempt gets the same answer.
 */
int scan_new_working_tree(struct judge *judge, const char *working_tree, const char *git_dir);
