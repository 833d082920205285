/*
 * A small process 1, for workloads that were not written to be one. It reaps orphans, passes signals
 * on, and makes the workload a foreground job, so that Ctrl-Z works.
 */
#pragma once

#include "container/command.h"

/* Our executable acts as that init when it is given this name as argv[0]. */
#define INIT_NAME "agent-init"

/* Opens our own executable. Call this while the host's /proc is still open. */
int init_open_program(void);

/* Has the kernel kill this process, and so the container, if the runtime dies. */
int init_end_with_runtime(void);

/*
 * Forks the workload, and executes `program` as the init. The exec removes the runtime's memory, which holds the host's
 * environment, from the container. Returns only on failure.
 */
int init_start(struct command *command, int program, int channel);

/* Returns the workload's exit code. */
int init_main(int argc, char **argv);
