/* Patterns as in a line of .gitignore, but with no "!" and no comments. Paths are relative and clean. */
#pragma once

#include <stdint.h>

#include "util/list.h"

struct glob {
	struct strings parts; /* between the slashes */
	bool only_directories;
	bool folds_case; /* the caller sets this after parsing, to ignore ASCII case */

	/* The plain text at the end of the last part, by which most names are rejected quickly. */
	const char *ending;
	size_t ending_length;
	bool ending_is_whole_name;
};
struct globs LIST(struct glob);

/* Fails for a pattern that cannot match what its writer meant, such as "*.{txt,pem}". */
int glob_parse(const char *pattern, struct glob *glob);

/* Whether any of the patterns matches the path itself. This allocates nothing. */
bool globs_match(struct globs globs, const char *path, bool directory);

/* Whether any of the patterns matches the path or a directory above it, which is when git would ignore the path. */
bool globs_cover(struct globs globs, const char *path, bool directory);

/*
 * The set of parts at which matching can go on below `directory`, where "" is the top. Below two directories with
 * equal results, the pattern matches the same relative paths. Whether it matches the directory itself is not included.
 */
uint64_t glob_progress(const struct glob *glob, const char *directory);

/* Whether `directory` has matched a part other than "**", and more parts remain to be matched below it. */
bool glob_is_under_way(const struct glob *glob, const char *directory);

/* The pattern that matches only this path, or NULL if the path has a line break, which no pattern can spell. */
const char *glob_quote(const char *path);
