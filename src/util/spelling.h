/* Guessing what a misspelled word meant. */
#pragma once

#include "util/list.h"

/* The one of `words` that starts so, or that the fewest edits lead to, whatever the case. NULL if none is near. */
const char *spelling_nearest(const char *typed, struct strings words);
