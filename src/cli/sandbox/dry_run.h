/* What "explain" and "jail --dry-run" print. */
#pragma once

#include "cli/output.h"
#include "jail/jail.h"

/* Prints the policy's changes as a table, or as JSON together with the config. */
void plan_print(const struct oci_config *config, struct policy_changes changes, enum output_format format);

/* Does the same for a jail. As text, it first lists the paths, grouped by what can be done to them. */
void jail_print(const struct jail *jail, enum output_format format);

/* Prints a command with quotes, so that it can be pasted into a shell. */
void jail_print_command(struct strings command);
