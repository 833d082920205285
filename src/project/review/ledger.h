/*
 * How the real files stood when the sandbox changed them, which is what tells a conflict later. It has a line
 * for each path in the layer and for none else. A path with no line did not exist.
 */
#pragma once

#include "project/review/stamp.h"
#include "util/list.h"

struct ledger_line {
	const char *path;
	struct stamp stamp;
};
struct ledger LIST(struct ledger_line);

/* A missing or damaged one reads as empty, which can only make more conflicts. */
struct ledger ledger_load(int layer);

/* In a ledger that was loaded. NULL if it has no such line. */
const struct stamp *ledger_find(struct ledger ledger, const char *path);

int ledger_save(int layer, struct ledger ledger);
