/* Every command, both the tool's own and the runtime's, for --help, completion and the manual. */
#pragma once

#include "cli/command.h"

/* Returns the commands in the order of --help. */
struct subcommands commands_all(void);

/* If there is no such command, the failure names the one with the nearest spelling. */
const struct subcommand *subcommand_find(const char *name);

/* Says what the program is, in the format of a command's details. */
extern const char commands_overview[];

/* Prints "agent-runc --help", and returns the exit code. */
int commands_print_overview(void);
