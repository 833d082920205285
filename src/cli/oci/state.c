#include "cli/command.h"

static int print_state(struct call *call, struct container *container)
{
	struct oci_state state = container_state(container);

	(void)call;
	output_json(&oci_state_type, &state, JSON_PRETTY);
	return 0;
}

const struct subcommand state_command = {
	.name = "state",
	.usage = "ID",
	.summary = "print a container's state as JSON",
	.details = "Prints a container's status (creating, created, running, paused or stopped), process id, "
		   "bundle and annotations, as the OCI runtime specification defines them.",
	.min_args = 1,
	.max_args = 1,
	.run_on = print_state,
};
