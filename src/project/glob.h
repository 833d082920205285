/* Patterns as a line of .gitignore has them, but with no "!" and no comments. Paths are relative and clean. */
#pragma once

#include "util/list.h"

struct glob {
	struct strings parts; /* between the slashes */
	bool only_directories;
};
struct globs LIST(struct glob);

/* Fails for a pattern that could match nothing. */
int glob_parse(const char *pattern, struct glob *glob);

/* Whether any of them matches the path itself. */
bool globs_match(struct globs globs, const char *path, bool directory);

/* Whether any matches the path or a directory above it, which is when git would ignore it. */
bool globs_cover(struct globs globs, const char *path, bool directory);

/* The pattern that matches this one path, or NULL if it has a line break, which none can spell. */
const char *glob_quote(const char *path);
