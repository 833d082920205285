/* A marked block of our own in an engine's TOML file. */
#pragma once

#include "setup/setup.h"
#include "util/parse/toml.h"

enum block_choice {
	WITH_BLOCK,
	WITHOUT_BLOCK,
};

/* These parse one file, or all of an engine's files in order. A failure names the file. */
int block_parse(const struct engine_file *file, enum block_choice choice, struct toml *toml);
int block_parse_all(const struct engine_config *config, enum block_choice choice, struct toml *toml);

/* Makes `lines` the content of our block, which is first added at the end of the file. No lines remove it. */
int block_set(struct engine_file *file, struct strings lines);
