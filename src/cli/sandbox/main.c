/*
 * agent-jail, the user's tool. Under that name it is the command "jail". The runtime (cli/oci/main.c) also hands it
 * whole command lines, with the runtime's name in argv[0]. Under a few other names it is one of our helper processes.
 */
#include <stdlib.h>

#include "cli/dispatch.h"
#include "cli/help.h"
#include "cli/sandbox/commands.h"
#include "container/foreground.h"
#include "container/init.h"
#include "doctor/doctor.h"
#include "doctor/trial.h"
#include "jail/jail.h"
#include "util/path.h"
#include "util/text.h"
#include "vm/vm.h"

enum {
	EXIT_UNKNOWN_COMMAND = 3 /* as in runc */
};

static int begin(struct call *call, char **argv)
{
	if (argv[0] && streq(path_name(argv[0]), TOOL_NAME))
		return dispatch_begin_implied(call, argv, subcommand_find("jail"));
	return dispatch_begin(call, argv);
}

int main(int argc, char **argv)
{
	struct call call;

	if (streq(argv[0], INIT_NAME))
		return dispatch_exit_code(init_main(argc, argv), EXIT_FAILURE);
	if (streq(argv[0], VM_SUPERVISOR))
		return dispatch_exit_code(vm_supervisor_main(argv), JAIL_EXIT_FAILURE);
	if (streq(argv[0], VM_GUEST_INIT))
		return dispatch_exit_code(vm_guest_main(argc, argv), EXIT_FAILURE);
	if (argc == 3 && streq(argv[1], DOCTOR_ATTEMPT_FLAG))
		return dispatch_exit_code(doctor_attempt(argv[2]), EXIT_FAILURE);

	if (begin(&call, argv) < 0)
		return dispatch_exit_code(-1, EXIT_FAILURE);
	if (call.globals.version)
		return dispatch_exit_code(help_print_version(), EXIT_FAILURE);
	if (call.args.count == 0)
		return dispatch_exit_code(commands_print_overview(), EXIT_FAILURE);

	const struct subcommand *command = subcommand_find(call.args.items[0]);
	if (!command)
		return dispatch_exit_code(-1, EXIT_UNKNOWN_COMMAND);

	int code = dispatch_run(command, &call);
	foreground_die_if_interrupted();
	return code;
}
