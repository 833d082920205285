/*
 * The limits of a project's store of old states. A run is forgotten after TRIM_DAYS. Above TRIM_BYTES, old states of
 * build output go first, and then those of files that an earlier sandbox had made. The user's own files stay for the
 * full time even above the cap, so no sandbox can push them out.
 */
#pragma once

#include "project/glob.h"
#include "project/undo/runs.h"

#define TRIM_BYTES (UINT64_C(2) << 30)

enum {
	TRIM_DAYS = 14
};

/* Parses lines as in a .gitignore. If an exception among them could matter, the result matches nothing. */
struct globs trim_globs_from(struct strings patterns);

/* Afterwards `project` may list runs that are gone. */
int trim_store(const struct undo_project *project);
