/*
 * How the real files stood when the sandbox changed them, which is what tells a conflict later. It has a line
 * for each path in the layer and for none else. A path with no line did not exist.
 */
#pragma once

#include <stdint.h>

#include "util/list.h"

/* What a file is. A mode of 0 stands for no file. */
struct stamp {
	uint32_t mode, links, uid, gid;
	uint64_t inode, size;
	int64_t modified, changed; /* mtime and ctime, in nanoseconds */
	uint64_t staged;           /* for git's index, a digest of what it stages; else 0 */
};

/* A mode that no file has: the real file changed while the sandbox ran, so what that saw is unknown. */
#define STAMP_DISPUTED UINT32_MAX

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

/* Whether two stamps are of one file in one state. What is in a directory is no part of its state. */
bool stamps_agree(const struct stamp *then, const struct stamp *now);
