#include "cli/command.h"

#include "util/spelling.h"
#include "util/text.h"

extern const struct subcommand jail_command;
extern const struct subcommand explain_command;
extern const struct subcommand sandbox_command;
extern const struct subcommand init_command;
extern const struct subcommand trust_command;
extern const struct subcommand schema_command;
extern const struct subcommand audit_command;
extern const struct subcommand doctor_command;
extern const struct subcommand setup_command;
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
extern const struct subcommand complete_command;
extern const struct subcommand help_command;

/* clang-format off */
static const struct listed_command table[] = {
	{ &jail_command, "Sandboxes" },
	{ &sandbox_command, NULL },
	{ &audit_command, NULL },
	{ &explain_command, "Policy" },
	{ &init_command, NULL },
	{ &trust_command, NULL },
	{ &schema_command, NULL },
	{ &doctor_command, "This host" },
	{ &setup_command, NULL },
	{ &create_command, "Containers, as in runc" },
	{ &start_command, NULL },
	{ &run_command, NULL },
	{ &state_command, NULL },
	{ &kill_command, NULL },
	{ &delete_command, NULL },
	{ &exec_command, NULL },
	{ &ps_command, NULL },
	{ &list_command, NULL },
	{ &pause_command, NULL },
	{ &resume_command, NULL },
	{ &update_command, NULL },
	{ &events_command, NULL },
	{ &spec_command, NULL },
	{ &features_command, NULL },
	{ &checkpoint_command, NULL },
	{ &restore_command, NULL },
	{ &help_command, "Help" },
	{ &complete_command, NULL },
};
/* clang-format on */

const struct subcommands commands = { table, array_count(table) };

const struct subcommand *subcommand_find(const char *name)
{
	struct strings names = { 0 };

	list_each (listed, commands) {
		if (streq(listed->command->name, name))
			return listed->command;
		list_push(&names, listed->command->name);
	}

	const char *nearest = spelling_nearest(name, names);
	if (nearest)
		return fail_null("unknown command \"%s\"; did you mean \"%s\"?", name, nearest);
	return fail_null("unknown command \"%s\"; see \"agent-runc --help\", or use agent-jail to run a program", name);
}
