/*
 * Which lines differ between two texts, and the hunks of a unified diff. Either text may be hostile, so the search has
 * a bounded cost. The result is always a correct diff, and is the shortest one unless the texts differ very much.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/bytes.h"

struct diff_text {
	struct bytes bytes; /* less than 256 MiB */
	size_t count;       /* of lines */
	uint32_t *starts;   /* the offset of each line, and then that of the end */
	bool *common;       /* for each line, whether the other text has it too */
};

struct diff {
	struct diff_text before, after;
};

/* Lines are counted from 0, and `end` is not included. */
struct diff_range {
	size_t start, end;
};

struct diff_hunk {
	struct diff_range before, after;
};

struct diff diff_compare(struct bytes before, struct bytes after);

/* A line with its newline, which only the last line can lack. */
struct bytes diff_line(const struct diff_text *text, size_t index);

/* Moves `hunk`, which starts zeroed, on to the next changes and three lines around them. False after the last. */
bool diff_next_hunk(const struct diff *diff, struct diff_hunk *hunk);
