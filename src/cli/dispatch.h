/* The steps that both executables take with a command line. */
#pragma once

#include "cli/command.h"

/* Parses the global flags and opens the log. Leaves the command's name and all that follows it in call->args. */
int dispatch_begin(struct call *call, char **argv);

/* Does the same for a command line that names no command, because the program's name stands for `command`. */
int dispatch_begin_implied(struct call *call, char **argv, const struct subcommand *command);

/* Parses the command's own flags, runs the command, and returns the exit code. */
int dispatch_run(const struct subcommand *command, struct call *call);

/* Returns `result` as the exit code. If it is -1, logs the recorded failure and returns `failure_code`. */
int dispatch_exit_code(int result, int failure_code);
