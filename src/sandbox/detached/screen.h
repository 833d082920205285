/*
 * Follows what a program writes to its terminal, so that another terminal can take over. It keeps the latest text of
 * the main screen with the sequences that draw it, and the modes that the program has set. Everything else is left out,
 * above all the queries, which a terminal would answer a second time.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/bytes.h"

enum {
	SCREEN_HISTORY_MAX = 128 << 10,
	SCREEN_SEQUENCE_MAX = 64,
};

/* A zeroed struct is a new terminal. */
struct screen {
	enum {
		SCREEN_IN_TEXT,
		SCREEN_IN_ESCAPE,
		SCREEN_IN_CONTROL,
		SCREEN_IN_STRING,
	} state;
	char sequence[SCREEN_SEQUENCE_MAX + 1]; /* the start of the sequence that is being read */
	size_t sequence_size;

	uint32_t changed_modes;                 /* a bit for each row of the table of modes */
	char keyboard[SCREEN_SEQUENCE_MAX + 1]; /* the sequence that chose how keys are encoded, or "" */

	char history[SCREEN_HISTORY_MAX];
	size_t history_size;
};

void screen_feed(struct screen *screen, const char *data, size_t size);

struct bytes screen_history(const struct screen *screen);

/* The sequences that put a new terminal in the program's modes, and those that take it out of them again. */
const char *screen_enter_modes(const struct screen *screen);
const char *screen_leave_modes(const struct screen *screen);
