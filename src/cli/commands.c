#include "cli/command.h"

#include "util/spelling.h"
#include "util/text.h"

extern const struct command explain_command;
extern const struct command create_command;
extern const struct command start_command;
extern const struct command run_command;
extern const struct command state_command;
extern const struct command kill_command;
extern const struct command delete_command;
extern const struct command exec_command;
extern const struct command ps_command;
extern const struct command list_command;
extern const struct command pause_command;
extern const struct command resume_command;
extern const struct command update_command;
extern const struct command spec_command;
extern const struct command features_command;
extern const struct command checkpoint_command;
extern const struct command restore_command;
extern const struct command help_command;

/* clang-format off */
static const struct command *const table[] = {
	&explain_command,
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
	&spec_command,
	&features_command,
	&checkpoint_command,
	&restore_command,
	&help_command,
};
/* clang-format on */

const struct commands commands = { table, array_count(table) };

const struct command *command_find(const char *name)
{
	struct strings names = { 0 };

	list_each (command, commands) {
		if (streq((*command)->name, name))
			return *command;
		list_push(&names, (*command)->name);
	}
	return fail_null("unknown command \"%s\"; did you mean \"%s\"?", name, spelling_nearest(name, names));
}
