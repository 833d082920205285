/* The chosen changes as a patch on standard output. Git is never run; the system's diff finds the hunks. */
#pragma once

#include "project/review/review.h"

enum {
	PATCH_FILE_SIZE_MAX = 64 << 20
};

enum patch_style {
	/* Byte for byte, for "git apply". What a patch cannot carry is in lines that start with "#". */
	PATCH_EXACT,

	/* For a terminal: nothing in it can steer one, and binary files are only named. */
	PATCH_PLAIN,
	PATCH_COLOURED,
};

int patch_print(const struct review *review, enum patch_style style);

/* Whether a patch leaves it out: git's objects, logs and index tell a reader nothing. */
bool patch_omits(const struct review *review, const struct tree *tree, const struct change *change);

/* A change's path as a patch quotes it, which is printable, and then what the user must know of it. */
const char *patch_label(const struct review *review, const struct tree *tree, const struct change *change);
