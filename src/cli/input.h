/* JSON that the caller names on the command line. */
#pragma once

#include "libocispec/json.h"

/* `file` may be a pipe, or "-" for standard input. */
int input_json(const struct json_type *type, const char *file, void *value);
