/* Guessing what a misspelled word meant. */
#pragma once

#include "util/common.h"

/* The word that starts with `typed`, or else is the fewest edits away, ignoring case. NULL if none is near. */
const char *spelling_nearest(const char *typed, struct strings words);
