/* Resolving a path one name at a time, for callers that must know which directories and links lie on the way. */
#pragma once

#include "util/common.h"

/* One name that the walk looks up. */
struct path_step {
	const char *path;   /* absolute, with no link before its last name */
	const char *target; /* what the name holds if it is a symbolic link, and else NULL */
	bool missing;       /* no file has this name */
	const char *rest;   /* what remains to be walked after this name, or "" */
};

/* Returns 0 to go on. Any other value ends the walk, which returns that value. */
typedef int path_visitor(const struct path_step *step, void *context);

/*
 * Follows the absolute `path` as the kernel would, and calls `visit` for each name, including the names in the targets
 * of links. A ".." is a step to the parent directory. The walk goes on past a missing name, so `*end` receives the
 * path under which the file would be created. Fails if a name cannot be looked up, or after 40 links.
 */
int path_walk(const char *path, path_visitor *visit, void *context, const char **end);

/* A directory that is open, and its absolute path, in which there is no link. */
struct open_directory {
	int fd;
	const char *path;
};

/* The same walk, but names below `known` are looked up through its descriptor, even if its parents are closed to us. */
int path_walk_via(struct open_directory known, const char *path, path_visitor *visit, void *context, const char **end);
