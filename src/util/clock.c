#include "util/clock.h"

#include <sys/param.h>
#include <sys/timerfd.h>

char *clock_timestamp(void)
{
	struct timespec now;
	struct tm utc;

	clock_gettime(CLOCK_REALTIME, &now);
	gmtime_r(&now.tv_sec, &utc);
	return arena_printf("%04d-%02d-%02dT%02d:%02d:%02d.%09ldZ", utc.tm_year + 1900, utc.tm_mon + 1, utc.tm_mday,
			    utc.tm_hour, utc.tm_min, utc.tm_sec, now.tv_nsec);
}

int64_t clock_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return clock_nanoseconds(now);
}

int64_t clock_nanoseconds(struct timespec time)
{
	const int64_t most = INT64_MAX / NANOSECONDS_PER_SECOND - 1;

	return MAX(-most, MIN(time.tv_sec, most)) * NANOSECONDS_PER_SECOND + time.tv_nsec;
}

struct timespec clock_timespec(int64_t nanoseconds)
{
	return (struct timespec){ nanoseconds / NANOSECONDS_PER_SECOND, nanoseconds % NANOSECONDS_PER_SECOND };
}

int clock_timer(clockid_t clock, struct timespec first, struct timespec interval)
{
	const struct itimerspec times = { .it_value = first, .it_interval = interval };

	cleanup_fd int timer = timerfd_create(clock, TFD_CLOEXEC);
	if (timer < 0 || timerfd_settime(timer, 0, &times, NULL) < 0)
		return -1;
	return take_fd(&timer);
}
