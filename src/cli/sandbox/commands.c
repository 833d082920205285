#include "cli/sandbox/commands.h"

#include "cli/help.h"
#include "util/parse/spelling.h"
#include "util/text.h"

extern const struct subcommand jail_command;
extern const struct subcommand sandbox_command;
extern const struct subcommand audit_command;
extern const struct subcommand clear_caches_command;
extern const struct subcommand serve_mcp_command;
extern const struct subcommand explain_command;
extern const struct subcommand why_command;
extern const struct subcommand init_command;
extern const struct subcommand trust_command;
extern const struct subcommand schema_command;
extern const struct subcommand doctor_command;
extern const struct subcommand setup_command;
extern const struct subcommand complete_command;
static const struct subcommand help_command;

#define COMMAND_ARRAY(...) ((const struct subcommand *const[]){ __VA_ARGS__ })
#define COMMANDS(...) \
	(&(const struct subcommands){ COMMAND_ARRAY(__VA_ARGS__), array_count(COMMAND_ARRAY(__VA_ARGS__)) })

static const struct command_group groups[] = {
	{ "Sandboxes",
	  COMMANDS(&jail_command, &sandbox_command, &audit_command, &clear_caches_command, &serve_mcp_command) },
	{ "Policy", COMMANDS(&why_command, &explain_command, &init_command, &trust_command, &schema_command) },
	{ "This host", COMMANDS(&doctor_command, &setup_command) },
	{ "Containers, as in runc", &oci_commands },
	{ "Help", COMMANDS(&help_command, &complete_command) },
};

const char commands_overview[] =
	"An OCI runtime that makes a container safe for an unattended coding agent: a read-only root, a "
	"writable project, no way out to the network and no capabilities. Select it in place of runc:\n"
	"  podman run --runtime agent-runc -v \"$PWD\":/workspace -w /workspace IMAGE\n"
	"Or sandbox a command in the current directory, with no image and no root:\n"
	"  agent-jail claude\n"
	"Called as agent-runc-NAME it applies the profile NAME. agent-runc-oci runs config.json exactly as written.";

struct subcommands commands_all(void)
{
	struct LIST(const struct subcommand *) all = { 0 };

	array_each (group, groups)
		list_each (command, *group->commands)
			list_push(&all, *command);
	return (struct subcommands){ all.items, all.count };
}

const struct subcommand *subcommand_find(const char *name)
{
	const struct subcommands commands = commands_all();
	struct strings names = { 0 };

	list_each (command, commands) {
		if (streq((*command)->name, name))
			return *command;
		list_push(&names, (*command)->name);
	}

	const char *nearest = spelling_nearest(name, names);
	if (nearest)
		return fail_null("unknown command \"%s\"; did you mean \"%s\"?", name, nearest);
	return fail_null("unknown command \"%s\"; see \"agent-runc --help\", or use agent-jail to run a program", name);
}

int commands_print_overview(void)
{
	help_print_overview(commands_overview, (struct command_groups){ groups, array_count(groups) });
	return 0;
}

static int help(struct call *call)
{
	if (call->args.count == 0)
		return commands_print_overview();

	const struct subcommand *command = subcommand_find(call->args.items[0]);
	if (!command)
		return -1;
	help_print_command(command);
	return 0;
}

static const struct subcommand help_command = {
	.name = "help",
	.usage = "[COMMAND]",
	.summary = "describe the program, or one command",
	.details = "Prints the same as --help does.",
	.max_args = 1,
	.run = help,
};
