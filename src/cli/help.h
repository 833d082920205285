/* --help and --version, printed from the tables of commands and flags. */
#pragma once

#include "cli/command.h"

/* The flag --help, which fills a bool. */
extern const struct flags help_flags;

/* A command's synopsis, such as "kill [FLAGS] ID [SIGNAL]". */
const char *help_usage(const struct subcommand *command);

/* Commands that --help lists under one heading. */
struct command_group {
	const char *heading;
	const struct subcommands *commands;
};

struct command_groups {
	const struct command_group *items;
	size_t count;
};

void help_print_overview(const char *overview, struct command_groups groups);
void help_print_command(const struct subcommand *command);

/* Returns the exit code. */
int help_print_version(void);

/* The version of the libseccomp in use. */
const char *help_seccomp_version(void);
