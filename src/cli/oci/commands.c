#include "cli/command.h"

extern const struct subcommand create_command;
extern const struct subcommand start_command;
extern const struct subcommand run_command;
extern const struct subcommand state_command;
extern const struct subcommand kill_command;
extern const struct subcommand delete_command;
extern const struct subcommand exec_command;
extern const struct subcommand ps_command;
extern const struct subcommand list_command;
extern const struct subcommand pause_command;
extern const struct subcommand resume_command;
extern const struct subcommand update_command;
extern const struct subcommand events_command;
extern const struct subcommand spec_command;
extern const struct subcommand features_command;
extern const struct subcommand checkpoint_command;
extern const struct subcommand restore_command;

static const struct subcommand *const table[] = {
	&create_command, &start_command, &run_command,      &state_command,      &kill_command,    &delete_command,
	&exec_command,   &ps_command,    &list_command,     &pause_command,      &resume_command,  &update_command,
	&events_command, &spec_command,  &features_command, &checkpoint_command, &restore_command,
};

const struct subcommands oci_commands = { table, array_count(table) };
