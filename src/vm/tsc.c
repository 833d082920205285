#include "vm/tsc.h"

#include "util/clock.h"

enum {
	TRIES = 8,
	NS_PER_MS = 1000 * 1000,
};

struct moment {
	uint64_t ticks, ns;
};

static uint64_t ticks(void)
{
#ifdef __x86_64__
	return __builtin_ia32_rdtsc();
#else
	return 0;
#endif
}

/* Reads the counter and the clock together. Of a few tries, it keeps the one that took the least time. */
static struct moment now(void)
{
	struct moment best = { 0 };
	uint64_t shortest = UINT64_MAX;
	struct timespec time;

	for (int try = 0; try < TRIES; try++) {
		uint64_t before = ticks();
		clock_gettime(CLOCK_MONOTONIC, &time);
		uint64_t taken = ticks() - before;

		if (taken < shortest) {
			shortest = taken;
			best.ticks = before;
			best.ns = (uint64_t)clock_nanoseconds(time);
		}
	}
	return best;
}

uint64_t tsc_kilohertz(void)
{
	struct moment start = now(), end = start;

	while (end.ns - start.ns < 2 * (uint64_t)NS_PER_MS)
		end = now();
	return (end.ticks - start.ticks) * NS_PER_MS / (end.ns - start.ns);
}
