#include "gateway/gateway.h"

#include <stdlib.h>
#include <time.h>

struct gateway gateway = { .network = -1 };

void *allocate(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		abort();
	return memory;
}

struct event *watch(int fd, short what, event_callback_fn callback, void *argument)
{
	struct event *event = event_new(gateway.events, fd, what | EV_PERSIST, callback, argument);

	if (!event || event_add(event, NULL) < 0)
		abort();
	return event;
}

struct event *timer_new(event_callback_fn callback, void *argument)
{
	struct event *timer = evtimer_new(gateway.events, callback, argument);

	if (!timer)
		abort();
	return timer;
}

void wait_once(int fd, short what, int milliseconds, event_callback_fn callback, void *argument)
{
	struct timeval limit = { .tv_sec = milliseconds / 1000, .tv_usec = milliseconds % 1000 * 1000L };

	if (event_base_once(gateway.events, fd, what | EV_TIMEOUT, callback, argument, &limit) < 0)
		abort();
}

int64_t milliseconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
