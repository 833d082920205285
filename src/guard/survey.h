/* One search of the guarded trees, as it is made before a start and again after the exit. */
#pragma once

#include "guard/census.h"
#include "guard/classify.h"
#include "guard/trees.h"

enum {
	SURVEY_DIRECTORIES_MAX = 1000000
};

enum survey_time {
	/* It changes nothing, and fails at SURVEY_DIRECTORIES_MAX. */
	SURVEY_BEFORE,

	/*
	 * Of the writable trees only. Nothing that the sandbox left may stop it: it has no limit, and opens up our own
	 * closed directories.
	 */
	SURVEY_AFTER,

	/* As before a start, but it renews what the store remembers. For trees that need no sweep. */
	SURVEY_AHEAD,
};

struct survey_unlocked {
	const char *path;
	uint32_t mode;
};

/* Sorted lists of the host's paths. Of a directory that is masked or protected, the contents are not listed so. */
struct survey {
	const struct oci_guards *guards;
	struct classifier classifier;

	struct strings secrets, masked, protected;
	struct strings git_dirs;
	struct strings git_pointers; /* each ".git" that is no directory */
	struct strings links, sockets;
	struct strings too_deep, denied; /* directories that were not searched */
	struct census directories;       /* only in review mode */
	struct buffer paths;             /* likewise: the census_key of all that is in them */

	struct LIST(struct survey_unlocked) unlocked;
};

/* Reads the trees and the globs of `guards`. What its store remembers speeds it up, and is renewed afterwards. */
int survey_take(struct survey *survey, const struct oci_guards *guards, enum survey_time time);

/* Gives the directories that were opened up their modes back. */
void survey_relock(const struct survey *survey);

/* Whether `unprotect` covers a host path. */
bool survey_is_unprotected(const struct survey *survey, const char *path);
