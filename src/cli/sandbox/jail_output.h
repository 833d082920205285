/* The dry run of a jail. */
#pragma once

#include "cli/output.h"
#include "jail/jail.h"

/* As text: each path by what can be done to it, then the policy's changes. JSON is that of "explain". */
void jail_print(const struct jail *jail, enum output_format format);

/* Quoted, so that it can be pasted into a shell. */
void jail_print_command(struct strings command);
