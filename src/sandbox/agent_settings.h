/* An agent's settings files may hold API keys too, so only chosen top-level settings are copied from them. */
#pragma once

#include "util/file.h"

/*
 * Merges the user's settings with these `keys` into the agent's file `old`, which may be empty. `content` is the user's
 * file, and is replaced by the result. `name` ends in .json or .toml.
 */
int seed_settings_merge(const char *name, struct strings keys, struct bytes old, struct bytes *content);

/* Adds to a JSON object those members of `defaults` that it lacks, and returns how many these were. */
int seed_settings_complete(struct bytes defaults, struct bytes *content);
