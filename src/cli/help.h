/* --help and --version, printed from the tables of commands and flags. */
#pragma once

#include "cli/command.h"

/* It fills a bool. */
extern const struct flags help_flags;

/* What the program is, written as a command's details are. */
extern const char help_overview[];

/* Such as "kill [FLAGS] ID [SIGNAL]". */
const char *help_usage(const struct subcommand *command);

void help_print_overview(void);
void help_print_command(const struct subcommand *command);
void help_print_version(void);

/* Of the libseccomp in use. */
const char *help_seccomp_version(void);
