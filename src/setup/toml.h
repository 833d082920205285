/* Just enough of TOML to see what a file sets, and to keep a marked block of our own in it. */
#pragma once

#include "libocispec/json.h"
#include "setup/setup.h"

/*
 * A pair for each table header, with the value "", and for each key. Keys are whole paths, and like
 * values they lose their quotes and spaces. This checks nothing: the engine is the judge of its file.
 */
struct json_map toml_outline(const char *text);

/* The outline of all that is outside our block. */
int toml_outline_others(const struct engine_file *file, struct json_map *outline);

/* Makes `lines` the content of our block, which starts out at the end of the file. None removes it. */
int toml_set_block(struct engine_file *file, struct strings lines);
