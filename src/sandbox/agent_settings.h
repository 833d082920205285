/* An agent's settings files may hold API keys too, so only chosen top-level settings are copied from them. */
#pragma once

#include "util/file.h"

/*
 * Merges the user's settings with these `keys` into the agent's file `old`, which may be empty. `content` is the user's
 * file, and is replaced by the result. `name` ends in .json or .toml.
 */
int seed_settings_merge(const char *name, struct strings keys, struct bytes old, struct bytes *content);

/* Reduces a JSON object to the members with these keys, in that order. The result is empty if it has none of them. */
int seed_settings_pick(struct strings keys, struct bytes *content);

/* Like seed_settings_merge for JSON, but a key that `content` lacks is removed. Either text may be empty. */
int seed_settings_replace(struct strings keys, struct bytes old, struct bytes *content);

/*
 * Adds to a JSON object those members of `wanted` that it lacks, and if `forced` replaces those that it has. Returns
 * whether that has changed anything, or -1.
 */
int seed_settings_complete(struct bytes wanted, bool forced, struct bytes *content);
