/* The workload's program and environment, as seen from inside the container's root. */
#pragma once

#include "libocispec/process.h"

struct command {
	const char *path; /* once found */
	struct strings args;

	/* If set, a failure exits with 126 or 127, and a file with no #! line runs as a script. */
	bool fails_as_in_shell;
};

/* Makes process.env this process's environment. A missing HOME comes from the container's /etc/passwd. */
void command_prepare(struct command *command, const struct oci_process *process);

/* Looks the program up, as the process's user. Engines choose their exit code by the wording of a failure. */
int command_find(struct command *command);

/* The runtime is no longer listening, so a failure is printed on the workload's standard error. */
_Noreturn void command_execute(struct command *command);
