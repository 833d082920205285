/* What commands print on standard output. output_flush checks at the end that it was all written. */
#pragma once

#include "libocispec/json.h"

enum output_format {
	OUTPUT_TEXT,
	OUTPUT_JSON,
};

/* Parses a --format flag into an enum output_format. "table" is another name for "text". */
int flag_format(const char *text, void *member);

/* The output ends with a newline in either style. */
void output_json(const struct json_type *type, const void *value, enum json_style style);

/* Prints rows of equal length in aligned columns, and makes each cell printable. */
struct output_rows LIST(struct strings);
void output_table(struct output_rows rows);

/* Writes a new file for the user to edit. Returns 1, or 0 if a file or link is there already, which it leaves alone. */
int output_new_file(const char *path, const char *text);

int output_flush(void);
