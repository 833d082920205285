#include "cli/command.h"

static int start(struct call *call, struct container *container)
{
	(void)call;
	return container_start(container);
}

const struct subcommand start_command = {
	.name = "start",
	.usage = "ID",
	.summary = "let a created container's process run",
	.details = "Executes the process of a container that \"create\" has set up.",
	.min_args = 1,
	.max_args = 1,
	.run_on = start,
};
