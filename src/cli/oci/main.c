/*
 * agent-runc, the runtime that engines run. It holds only runc's commands, so that it stays small, and hands every
 * other command line to the tool (cli/sandbox/main.c).
 */
#include "cli/dispatch.h"
#include "cli/help.h"
#include "container/init.h"

/* argv[0] is passed on, because it selects the profile. This returns only on failure. */
static int hand_over_to_tool(char **argv)
{
	const char *tool = executable_beside_self(TOOL_NAME);
	if (!tool)
		return -1;

	execv(tool, argv);
	return fail_errno("run %s", tool);
}

int main(int argc, char **argv)
{
	struct call call;

	if (streq(argv[0], INIT_NAME))
		return dispatch_exit_code(init_main(argc, argv), EXIT_FAILURE);
	if (dispatch_begin(&call, argv) < 0)
		return dispatch_exit_code(-1, EXIT_FAILURE);
	if (call.globals.version)
		return dispatch_exit_code(help_print_version(), EXIT_FAILURE);

	if (call.args.count > 0)
		list_each (listed, oci_commands)
			if (streq((*listed)->name, call.args.items[0]))
				return dispatch_run(*listed, &call);
	return dispatch_exit_code(hand_over_to_tool(argv), EXIT_FAILURE);
}
