/* The time of day, as states and logs write it. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NANOSECONDS_PER_SECOND INT64_C(1000000000)

/* Now, in nanoseconds since 1970. */
int64_t clock_now(void);

/* A time that is too far off for that reads as the nearest that is not. */
int64_t clock_nanoseconds(struct timespec time);
struct timespec clock_timespec(int64_t nanoseconds);

/* Now, in RFC 3339 with nanoseconds, in UTC. */
char *clock_timestamp(void);
