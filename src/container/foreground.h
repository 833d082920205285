/* Waiting in the foreground until a process ends. Meanwhile the runtime passes signals on and relays its terminal. */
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
	bool interrupted; /* we have passed on a SIGINT */
	int exit_code;
};

/* Call this before the workload starts, so that no signal is missed and the terminal has its size. */
int foreground_begin(struct foreground *foreground, struct launch *launch, struct service *service);

/* Returns the process's exit code. */
int foreground_wait(struct foreground *foreground);

/* Restores the caller's terminal. Signals stay blocked, so that none interrupts the clean-up. */
void foreground_end(struct foreground *foreground);

/*
 * Call this after the clean-up. If Ctrl-C has ended a jail's command, this process dies of SIGINT too, since a shell
 * goes on with its script after a command that merely exits with 130.
 */
void foreground_die_if_interrupted(void);
