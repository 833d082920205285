/*
 * How a real file stood when the sandbox changed it. For earlier runs the ledger says. For the last one, the file is
 * taken as it is now, unless there is a sign that the user has touched it since that run began.
 */
#pragma once

#include "project/review/changes.h"
#include "project/review/ledger.h"
#include "project/review/outset.h"

struct history {
	const struct tree *tree;
	struct ledger ledger;
	opt_i64 since;
	struct outset outset;
	struct strings unsure; /* paths that history_base took for new with no word from the outset */
};

struct history history_load(const struct tree *tree, const struct sandbox *sandbox);

/* Whether the real directory was moved here during the run. The change's parent is in the tree already. */
bool history_was_moved(const struct history *history, const struct change *change);

/* `displaced` if a directory above it was. `kept` is the sandbox's file or directory, or -1. */
struct stamp history_base(struct history *history, const struct change *change, bool displaced, int kept);

/* After history_base has seen every change: the sorted paths that only git knows to have been deleted. */
struct strings history_deleted_tracked(struct history *history);
