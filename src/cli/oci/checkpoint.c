/* Engines may call checkpoint and restore. We refuse both, whatever their flags. */
#include "cli/command.h"

static const char details[] = "Saving a running container to disk and restoring it is not supported.";

static int refuse(struct call *call)
{
	(void)call;
	return fail("checkpoint and restore are not supported; use runc or crun for such a container");
}

const struct subcommand checkpoint_command = {
	.name = "checkpoint",
	.summary = "not supported",
	.details = details,
	.only_refuses = true,
	.max_args = ARGS_ANY,
	.run = refuse,
};

const struct subcommand restore_command = {
	.name = "restore",
	.summary = "not supported",
	.details = details,
	.only_refuses = true,
	.max_args = ARGS_ANY,
	.run = refuse,
};
