/* The workload's program and environment, as seen from inside the container's root. */
#pragma once

#include "libocispec/process.h"

struct command {
	const char *path; /* once found */
	struct strings args;

	/* Exit with 126 or 127 if it cannot be executed, and run a file with no #! line as a script. */
	bool fails_as_in_shell;
};

/* Makes process.env our own environment, with HOME from the container's passwd if it has none. */
void command_prepare(struct command *command, const struct oci_process *process);

/* Looks the program up as the process's user. Engines choose their exit code by the wording of a failure. */
int command_find(struct command *command);

/* A failure here is past the runtime's hearing, and goes to the workload's standard error. */
_Noreturn void command_execute(struct command *command);
