/*
 * Works out how a real file stood when the sandbox changed it. For earlier runs, the ledger tells. For the last run,
 * the file is taken as it is now, unless there is a sign that the user has touched it since that run began.
 */
#pragma once

#include "project/review/snapshot.h"
#include "project/review/tree.h"

struct history {
	const struct tree *tree;
	struct ledger ledger;
	opt_i64 since; /* when the last run began, unless the ledger covers that run */
	struct snapshot snapshot;
	struct strings unsure; /* paths that were taken for new, although the start snapshot could not confirm that */
};

int history_load(struct history *history, const struct tree *tree, const struct sandbox *sandbox);

/* Whether the user moved the real directory here during the run. The change's parent must be in the tree already. */
bool history_was_moved(const struct history *history, const struct change *change);

/* Sets change->base. `displaced` tells that a directory above it was moved. `kept` is the sandbox's file, or -1. */
int history_find_base(struct history *history, struct change *change, bool displaced, int kept);

/* Call this last. Returns, sorted, the paths whose deletion by the user only git's index can show. */
struct strings history_deleted_tracked(struct history *history);
