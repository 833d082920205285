/* Names that nobody can foresee. */
#pragma once

#include "util/common.h"

/* Sixteen hexadecimal digits. */
static inline char *random_name(void)
{
	return arena_printf("%08x%08x", arc4random(), arc4random());
}
