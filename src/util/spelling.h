/* Guessing what a misspelled word meant. */
#pragma once

#include "util/list.h"

/* The one of `words` that the fewest edits lead to, whatever the case. NULL if there are no words. */
const char *spelling_nearest(const char *typed, struct strings words);
