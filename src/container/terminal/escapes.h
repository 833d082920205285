/*
 * A streaming filter for what a sandbox writes to the user's terminal. Some escape sequences make a terminal send back
 * the clipboard, read or write files, or run commands, all outside the sandbox.
 *
 * The filter holds back the head of each sequence until it can judge it. Control strings (OSC, DCS, APC) pass only if
 * they are of a kind that is known to be harmless. Terminals disagree on where a string ends, so the filter does not
 * rely on that: it judges every ESC anew, inside a string too. The terminal is taken to use UTF-8.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
	ESCAPE_HEAD_MAX = 256
};

/* The room for the output of one call, which may include a head that was held back, and terminators. */
#define ESCAPE_OUTPUT_MAX(size) (2 * (size) + ESCAPE_HEAD_MAX)

/* A filter starts out as all zeroes. */
struct escape_filter {
	enum {
		ESCAPE_TEXT,
		ESCAPE_HEAD,
		ESCAPE_DROPPING
	} state;
	char head[ESCAPE_HEAD_MAX]; /* what has followed the ESC */
	size_t length;
	bool skips_terminator; /* the ESC has ended a string that needs no terminator any more */
	unsigned char last;    /* the last byte of output */
};

/* Returns the size of the output. */
size_t escape_filter(struct escape_filter *filter, const char *input, size_t size, char *output);
