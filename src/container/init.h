/*
 * A small process 1, for workloads that were not written to be one. It reaps orphans, passes signals
 * on, and makes the workload a foreground job, so that Ctrl-Z works.
 */
#pragma once

#include "container/command.h"

/* The name under which this program is that init. */
#define INIT_NAME "agent-init"

/* Our own program, to be opened while the host's /proc is at hand. */
int init_open_program(void);

/* Has the kernel kill this process, and so the container, if the runtime dies. */
int init_end_with_runtime(void);

/*
 * Forks the workload, and executes `program` as the init. That leaves nothing of the runtime's memory,
 * which held the host's environment, inside the container. Returns only on failure.
 */
int init_start(struct command *command, int program, int channel);

/* Returns the workload's exit code. */
int init_main(int argc, char **argv);
