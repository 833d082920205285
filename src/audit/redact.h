/* Keeps the values of environment variables out of what is logged. */
#pragma once

#include "util/common.h"

enum {
	REDACT_VALUE_MIN = 6, /* a shorter value, such as "1" or "true", turns up by chance */
	REDACT_WORD_MAX = 512,
	REDACT_WORDS_MAX = 64,
};

/* Returns `text` up to its first "NAME=", and then "...". An option such as --format=json is no assignment. */
const char *redact_assignment(const char *text);

/*
 * Returns the command with each assignment redacted, and with $NAME wherever an argument had the value of a
 * variable in `env` or in our own environment. A long command is cut short with "...".
 */
struct strings redact_command(struct strings args, struct strings env);
