/* Finds the command, parses its flags, runs it, and reports a failure in one line. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/help.h"
#include "container/init.h"
#include "jail/mcp_warden.h"
#include "sandbox/mcp.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"
#include "vm/vm.h"

enum {
	EXIT_UNKNOWN_COMMAND = 3 /* as in runc */
};

/* Otherwise the next file that we open would become the container's standard output. */
static int fill_closed_stdio(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		/* NOLINTNEXTLINE(android-cloexec-open): it is there to be inherited. */
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
			return fail_errno("open /dev/null");
	return 0;
}

/* Leaves the command's name and all that follows it in call->args. */
static int parse_globals(struct call *call, char **argv, bool *help)
{
	struct strings words = strings_from((const char *const *)argv);
	const char *program = words.count ? path_name(words.items[0]) : "agent-runc";
	struct flag_groups groups = { 0 };

	if (streq(program, "agent-jail")) {
		words.items[0] = "jail";
		call->args = words;
		call->globals.version = streq(words.items[1], "--version");
		return log_open(&call->globals.log) < 0 ? -1 : globals_complete(&call->globals, program);
	}

	list_push(&groups, (struct flag_group){ global_flags, &call->globals });
	list_push(&groups, (struct flag_group){ policy_flags(), &call->globals });
	list_push(&groups, (struct flag_group){ help_flags, help });

	/* A log that was named before a bad flag still gets the error, for the engine that reads it. */
	int parsed = flags_parse(groups, FLAGS_FIRST, words, &call->args);
	if (log_open(&call->globals.log) < 0 || parsed < 0)
		return -1;
	return globals_complete(&call->globals, program);
}

static int parse_command(const struct subcommand *command, struct call *call, bool *help)
{
	struct flag_groups groups = { 0 };

	call->options = arena_alloc(command->options_size);
	list_push(&groups, (struct flag_group){ command->flags, call->options });
	list_push(&groups, (struct flag_group){ help_flags, help });
	if (command->takes_policy)
		list_push(&groups, (struct flag_group){ policy_flags(), &call->globals });

	return flags_parse(groups, command->order, call->args, &call->args);
}

static int check_args(const struct subcommand *command, struct strings args)
{
	if (args.count < command->min_args)
		return fail("%s needs %s; see \"agent-runc %s --help\"", command->name, command->usage, command->name);
	if (args.count > command->max_args)
		return fail("unexpected argument \"%s\"; see \"agent-runc %s --help\"", args.items[command->max_args],
			    command->name);
	return 0;
}

static int dispatch(const struct subcommand *command, struct call *call, bool help)
{
	struct container container;

	if (parse_command(command, call, &help) < 0)
		return command->only_refuses ? command->run(call) : -1;
	if (help) {
		help_print_command(command);
		return 0;
	}
	if (check_args(command, call->args) < 0 || (command->enters_container && container_seal_self(call->argv) < 0))
		return -1;

	log_debug("version %s runs %s, with states in %s", PACKAGE_VERSION, command->name, call->globals.root);
	if (command->run)
		return command->run(call);
	if (container_open(&container, call->globals.root, call->args.items[0]) < 0)
		return -1;
	return command->run_on(call, &container);
}

static int exit_code(int result, int failure_code)
{
	if (result >= 0 && output_flush() == 0)
		return result;
	log_failure();
	return failure_code ? failure_code : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
	struct call call = { .argv = argv };
	bool help = false;

	if (streq(argv[0], INIT_NAME))
		return exit_code(init_main(argc, argv), EXIT_FAILURE);
	if (streq(argv[0], VM_KEEPER))
		return exit_code(vm_keeper_main(argv), JAIL_EXIT_FAILURE);
	if (streq(argv[0], VM_GUEST_INIT))
		return exit_code(vm_guest_main(argc, argv), EXIT_FAILURE);
	if (streq(argv[0], MCP_WARDEN_NAME))
		return exit_code(mcp_warden_main(argc, argv), EXIT_FAILURE);
	if (fill_closed_stdio() < 0 || parse_globals(&call, argv, &help) < 0)
		return exit_code(-1, EXIT_FAILURE);

	if (call.globals.version || call.args.count == 0) {
		(call.globals.version ? help_print_version : help_print_overview)();
		return exit_code(0, EXIT_FAILURE);
	}

	const struct subcommand *command = subcommand_find(call.args.items[0]);
	if (!command)
		return exit_code(-1, EXIT_UNKNOWN_COMMAND);
	return exit_code(dispatch(command, &call, help), command->failure_code);
}
