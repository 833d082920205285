#include "cli/dispatch.h"

#include "cli/help.h"

/* If a standard stream stayed closed, the next file that we open would take its place in the container. */
static int fill_closed_stdio(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		/* NOLINTNEXTLINE(android-cloexec-open): it is there to be inherited. */
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
			return fail_errno("open /dev/null");
	return 0;
}

int dispatch_begin(struct call *call, char **argv)
{
	const struct strings words = strings_from((const char *const *)argv);
	struct flag_groups groups = { 0 };

	*call = (struct call){ .argv = argv };
	if (fill_closed_stdio() < 0)
		return -1;

	list_push(&groups, (struct flag_group){ global_flags, &call->globals });
	list_push(&groups, (struct flag_group){ policy_flags(), &call->globals });
	list_push(&groups, (struct flag_group){ help_flags, &call->wants_help });

	/* The log is opened even after a bad flag, because an engine looks for the error there. */
	int parsed = flags_parse(groups, FLAGS_FIRST, words, &call->args);
	if (log_open(&call->globals.log) < 0 || parsed < 0)
		return -1;
	return globals_complete(&call->globals, words.count ? path_name(words.items[0]) : RUNTIME_NAME);
}

int dispatch_begin_implied(struct call *call, char **argv, const struct subcommand *command)
{
	*call = (struct call){ .argv = argv, .args = strings_from((const char *const *)argv) };
	call->args.items[0] = command->name;
	call->globals.version = streq(argv[1], "--version");

	if (fill_closed_stdio() < 0 || log_open(&call->globals.log) < 0)
		return -1;
	return globals_complete(&call->globals, RUNTIME_NAME);
}

static int parse_command_flags(const struct subcommand *command, struct call *call)
{
	struct flag_groups groups = { 0 };

	call->options = arena_alloc(command->options_size);
	list_push(&groups, (struct flag_group){ command->flags, call->options });
	list_push(&groups, (struct flag_group){ help_flags, &call->wants_help });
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

static int run_command(const struct subcommand *command, struct call *call)
{
	struct container container;

	if (parse_command_flags(command, call) < 0)
		return command->only_refuses ? command->run(call) : -1;
	if (call->wants_help) {
		help_print_command(command);
		return 0;
	}
	if (check_args(command, call->args) < 0)
		return -1;
	if (command->enters_container && container_seal_self(call->argv) < 0)
		return -1;

	log_debug("version %s runs %s, with states in %s", PACKAGE_VERSION, command->name, call->globals.root);
	if (command->run)
		return command->run(call);
	if (container_open(&container, call->globals.root, call->args.items[0]) < 0)
		return -1;
	return command->run_on(call, &container);
}

int dispatch_run(const struct subcommand *command, struct call *call)
{
	return dispatch_exit_code(run_command(command, call), command->failure_code ?: EXIT_FAILURE);
}

int dispatch_exit_code(int result, int failure_code)
{
	if (result >= 0 && output_flush() == 0)
		return result;
	log_failure();
	return failure_code;
}
