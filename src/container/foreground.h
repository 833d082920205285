/* Staying with a process until it ends: the runtime passes signals on, and relays its terminal. */
#pragma once

#include "container/console.h"
#include "container/launch.h"
#include "container/service.h"

struct foreground {
	struct launch *launch;
	struct service *service; /* or NULL */
	struct console console;
	int signals;
	bool asked_to_stop;
};

/* Before the start, so that no signal is missed and the terminal has its size. */
int foreground_begin(struct foreground *foreground, struct launch *launch, struct service *service);

/* Returns the process's exit code. */
int foreground_wait(struct foreground *foreground);

/* Restores the terminal. Signals stay held, so that none cuts the clean-up short. */
void foreground_end(struct foreground *foreground);
