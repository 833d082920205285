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
static const struct subcommand *const table[] = {
	&jail_command,
	&explain_command,
	&sandbox_command,
	&init_command,
	&trust_command,
	&schema_command,
	&audit_command,
	&doctor_command,
	&setup_command,
	&create_command,
	&start_command,
	&run_command,
	&state_command,
	&kill_command,
	&delete_command,
	&exec_command,
	&ps_command,
	&list_command,
	&pause_command,
	&resume_command,
	&update_command,
	&events_command,
	&spec_command,
	&features_command,
	&checkpoint_command,
	&restore_command,
	&complete_command,
	&help_command,
};
/* clang-format on */

const struct subcommands commands = { table, array_count(table) };

const struct subcommand *subcommand_find(const char *name)
{
	struct strings names = { 0 };

	list_each (command, commands) {
		if (streq((*command)->name, name))
			return *command;
		list_push(&names, (*command)->name);
	}
	return fail_null("unknown command \"%s\"; did you mean \"%s\"?", name, spelling_nearest(name, names));
}
