/* Just enough of TOML to see what a file sets, and to keep a marked block of our own in it. */
#pragma once

#include "libocispec/json.h"
#include "setup/setup.h"

/*
 * All that is outside our block: a pair for each key, and one with the value "" for each table header. Keys
 * are whole paths, and like values lose their quotes and spaces. The engine is the judge of the syntax.
 */
int toml_outline_others(const struct engine_file *file, struct json_map *outline);

bool toml_is_within(const char *key, const char *table);

/* If so, our block must not have it too: TOML allows a table only once. */
bool toml_has_table(struct json_map outline, const char *table);

/* Makes `lines` the content of our block, which starts out at the end of the file. None removes it. */
int toml_set_block(struct engine_file *file, struct strings lines);
