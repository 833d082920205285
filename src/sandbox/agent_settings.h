/* Settings files may hold keys too, so of those only chosen top-level settings are copied. */
#pragma once

#include "util/file.h"

/*
 * Replaces `content`, the user's file, with `old`, the agent's, in which the user's settings with these
 * `keys` have been put. `name` ends in .json or .toml. `old` may be empty.
 */
int seed_settings_merge(const char *name, struct strings keys, struct bytes old, struct bytes *content);

/* Adds to a JSON object those members of `defaults` that it lacks, and returns how many these were. */
int seed_settings_complete(struct bytes defaults, struct bytes *content);
