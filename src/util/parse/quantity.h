/* Numbers with units, as people write them: 1.5G, 90 min, 1h30m. */
#pragma once

#include "util/common.h"

struct unit {
	const char *names; /* with spaces between them, and matched in either case; NULL ends a table */
	double factor;
};

extern const struct unit quantity_bytes[], quantity_seconds[];

/* The sum of the parts of `text`. Only a number that stands alone may lack a unit, and `units` may be NULL. */
bool quantity_parse(const char *text, const struct unit *units, double *sum);
