/*
 * Which changes git would ignore, such as those that "npm ci" makes. The rules are the ones that the sandbox has left,
 * so whoever hides these changes must say if the sandbox has changed a rule.
 */
#pragma once

#include "project/review/review.h"

/* Sets `ignored` in each change that the .gitignore files or info/exclude cover, and that neither side tracks. */
int ignored_mark(struct review *review);

/* Whether the file holds such rules. */
bool ignored_is_rule_file(const struct change *change);
