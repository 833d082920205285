/*
 * The start snapshot: which names the real trees held when a run began. It tells what the user has deleted or swapped
 * during the run, which file times cannot. It is stored until the ledgers cover that run.
 */
#pragma once

#include "guard/census.h"
#include "project/review/sandbox.h"

struct snapshot {
	const struct sandbox *sandbox;
	struct census values; /* each directory's inode number, and a digest of what each git index staged */

	/* A hash of every path in those directories. Few reviews need them, so they are read on first use. */
	uint64_t *paths;
	size_t path_count;
	bool tried_paths;
};

enum snapshot_answer {
	SNAPSHOT_FAILED = -1,
	SNAPSHOT_ABSENT,
	SNAPSHOT_PRESENT,
	SNAPSHOT_UNKNOWN,
};

/* `store` is the guards' state directory, where the digests of git's indexes are cached. */
int snapshot_save(const struct sandbox *sandbox, const char *store);

/* A missing snapshot reads as empty, and conflicts are then judged by file times alone. */
int snapshot_load(const struct sandbox *sandbox, struct snapshot *snapshot);

int snapshot_remove(const struct sandbox *sandbox);

/* A directory's inode number or an index's digest, 0 for a directory that was not scanned, or NULL if there is none. */
const uint64_t *snapshot_value(const struct snapshot *snapshot, const char *tree, const char *path);

/* Whether there was a file at `path`, which is relative to `tree`. */
enum snapshot_answer snapshot_had(struct snapshot *snapshot, const char *tree, const char *path);

/* What the scan for guarded files (guard/survey.h) has seen of the reviewed trees. */
struct snapshot_scan {
	struct bytes directories, paths;
	struct strings git_dirs;
};

/* Keeps the plan's scan for the snapshot that this process saves at the start, so that one walk serves both. */
void snapshot_use_scan(struct snapshot_scan result);
