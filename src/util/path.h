/* Paths as text. Returned strings are in the arena, or point into the argument. */
#pragma once

#include <stdbool.h>

#include "util/list.h"

char *path_join(const char *directory, const char *name);

/* Absolute, with no empty, "." or ".." component. It looks at no file. */
char *path_clean(const char *path);

/* For clean paths: what is left of `path` below `directory` ("" if they are equal), or NULL if it is outside. */
const char *path_below(const char *path, const char *directory);

/* For clean paths: the deepest of `directories` that is or holds `path`, or NULL. */
const char *path_innermost(struct strings directories, const char *path);

/* For a clean path: all but the last component, and the last component. The parent of "/" is "/". */
char *path_parent(const char *path);
const char *path_name(const char *path);

/* The absolute path with every link resolved, or a failure. */
char *path_real(const char *path);
