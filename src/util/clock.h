/* The time of day, as states and logs write it. */
#pragma once

/* Now, in RFC 3339 with nanoseconds, in UTC. */
char *clock_timestamp(void);
