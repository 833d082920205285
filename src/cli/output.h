/* What commands print on standard output. main checks once, at the end, that it was all written. */
#pragma once

#include "libocispec/json.h"

enum output_format {
	OUTPUT_TEXT,
	OUTPUT_JSON,
};

/* Parses a --format flag into an enum output_format. "table" is another name for "text". */
int flag_format(const char *text, void *member);

/* Ends with a newline in either style. */
void output_json(const struct json_type *type, const void *value, enum json_style style);

/* Rows of as many cells each, in aligned columns. Cells are made printable. */
struct output_rows LIST(struct strings);
void output_table(struct output_rows rows);

int output_flush(void);
