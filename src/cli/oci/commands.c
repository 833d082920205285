#include "cli/command.h"

extern const struct subcommand create_command, start_command, run_command, state_command, kill_command, delete_command,
	exec_command, ps_command, list_command, pause_command, resume_command, update_command, events_command,
	spec_command, features_command, checkpoint_command, restore_command;

static const struct subcommand *const table[] = {
	&create_command, &start_command, &run_command,      &state_command,      &kill_command,    &delete_command,
	&exec_command,   &ps_command,    &list_command,     &pause_command,      &resume_command,  &update_command,
	&events_command, &spec_command,  &features_command, &checkpoint_command, &restore_command,
};

const struct subcommands oci_commands = { table, array_count(table) };
