/* cmocka, with what it needs before it, and a few helpers for any unit test. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/* cmocka has a fail() too. */
#pragma push_macro("fail")
#undef fail
#include <cmocka.h>
#undef fail
#pragma pop_macro("fail")

#include "util/arena.h"
#include "util/file.h"
#include "util/text.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* The call fails, and its message holds `text`. */
#define assert_fails(call, text)                                   \
	do {                                                       \
		fail_record("no message");                         \
		assert_int_equal(call, -1);                        \
		if (!strstr(fail_message(), text))                 \
			assert_string_equal(fail_message(), text); \
	} while (0)

/* The same numbers on every run. */
static inline size_t random_below(size_t limit)
{
	static unsigned short seed[3] = { 1, 2, 3 };

	return (size_t)nrand48(seed) % limit;
}
