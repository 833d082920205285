/* Names that nobody can foresee. */
#pragma once

#include <stdlib.h>

#include "util/arena.h"

/* Sixteen hexadecimal digits. */
static inline char *random_name(void)
{
	return arena_printf("%08x%08x", arc4random(), arc4random());
}
