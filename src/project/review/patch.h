/* The chosen changes as a patch on standard output. No other program is run. */
#pragma once

#include "project/review/review.h"

enum {
	PATCH_FILE_SIZE_MAX = 64 << 20
};

enum patch_style {
	/* Byte for byte, for "git apply". What a patch cannot carry is in lines that start with "#". */
	PATCH_EXACT,

	/* For a terminal: control characters are escaped, and binary files are only named. */
	PATCH_PLAIN,
	PATCH_COLOURED,
};

int patch_print(const struct review *review, enum patch_style style);

/* Whether a patch leaves the change out, as it does git's objects, logs and index, and what is marked as ignored. */
bool patch_omits(const struct tree *tree, const struct change *change);

/* A change's path as a patch quotes it, which is printable, followed by any remark or objection. */
const char *patch_label(const struct review *review, const struct tree *tree, const struct change *change);

/* One line that sums up the ignored changes which a patch leaves out, or NULL if there are none. */
const char *patch_ignored_words(const struct review *review);

/* Quotes `prefix` and `path` as git does: like a C string, and only if the path needs that. */
const char *patch_quoted(const char *prefix, const char *path);

/* One side of a file's patch. */
struct patch_side {
	unsigned mode; /* as git writes it, or 0 for no file */
	struct bytes content;
	bool too_large;
};

/* Reads the regular file or link that `stamp` describes. Anything else is no file to a patch. */
int patch_read_side(int top, const char *path, const struct stamp *stamp, struct patch_side *side);

void patch_print_file(enum patch_style style, const char *path, const struct patch_side *before,
		      const struct patch_side *after);
