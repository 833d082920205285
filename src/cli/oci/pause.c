/* pause and resume. */
#include "cli/command.h"

static int freeze(struct call *call, struct container *container)
{
	(void)call;
	return container_pause(container, true);
}

static int thaw(struct call *call, struct container *container)
{
	(void)call;
	return container_pause(container, false);
}

const struct subcommand pause_command = {
	.name = "pause",
	.usage = "ID",
	.summary = "freeze every process in a container",
	.details = "Freezes the container's cgroup until \"resume\". Its processes cannot tell.",
	.min_args = 1,
	.max_args = 1,
	.run_on = freeze,
};

const struct subcommand resume_command = {
	.name = "resume",
	.usage = "ID",
	.summary = "let a paused container go on",
	.details = "Thaws a container that \"pause\" has frozen.",
	.min_args = 1,
	.max_args = 1,
	.run_on = thaw,
};
