/*
 * A file with a secret's name is no secret if git tracks it. But a sandbox can write git's index, so the index alone
 * is believed only once, before any sandbox has worked in the project. The names that it gave then are stored, and
 * stay public. A file that was added later is shown only while it equals the blob that the index names, which a
 * sandbox can arrange only for content that it knows already.
 */
#pragma once

#include <stdbool.h>

#include "git/index.h"
#include "project/path_map.h"
#include "util/list.h"
#include "util/path_walk.h"

struct tracked {
	struct path_map names; /* each stored name, with a bool that says whether git still tracks it */
	bool believes_index;   /* from tracked_load until tracked_save, in a project with no stored names */
	bool changed;          /* the stored names are out of date */
	struct strings marks;  /* the sorted hashes of the paths that version 0.1.0 masked, which stay masked */
};

/* `state` is the project's state directory, or -1 if it has none yet. */
int tracked_load(struct tracked *tracked, struct open_directory top, int state);

/* Whether the state directory at that path has stored names. */
bool tracked_is_stored(const char *state);

/* Call this after a scan of the whole project. With a `state` of -1 it stores nothing. */
int tracked_save(struct tracked *tracked, int state);

/* Whether the file is public whatever it holds. Paths are relative to the top. */
bool tracked_is_public(struct tracked *tracked, struct open_directory top, const char *path);

/* What the index of the nearest repository says of a real file. A failure reads as GIT_UNTRACKED. */
enum git_tracking tracked_compare(struct open_directory top, const char *path);
