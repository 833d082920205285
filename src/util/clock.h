/* The time of day, as states and logs write it, and timers. */
#pragma once

#include <time.h>

#include "util/common.h"

#define NANOSECONDS_PER_SECOND INT64_C(1000000000)

/* Now, in nanoseconds since 1970. */
int64_t clock_now(void);

/* A time too far from 1970 for 64 bits of nanoseconds is clamped. */
int64_t clock_nanoseconds(struct timespec time);
struct timespec clock_timespec(int64_t nanoseconds);

/* Now, in RFC 3339 with nanoseconds, in UTC. */
char *clock_timestamp(void);

/*
 * Returns a descriptor that becomes readable after `first`, and then each `interval` unless that is zero. Leaves the
 * message to the caller.
 */
int clock_timer(clockid_t clock, struct timespec first, struct timespec interval);
