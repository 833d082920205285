/* checkpoint and restore, which engines may call and which we refuse whatever their flags. */
#include "cli/command.h"

#define REFUSAL "checkpoint and restore are not supported; use runc or crun for such a container"

static int refuse(struct call *call)
{
	(void)call;
	return fail(REFUSAL);
}

const struct subcommand checkpoint_command = {
	.name = "checkpoint",
	.summary = "not supported",
	.details = REFUSAL,
	.order = FLAGS_NONE,
	.max_args = ARGS_ANY,
	.run = refuse,
};

const struct subcommand restore_command = {
	.name = "restore",
	.summary = "not supported",
	.details = REFUSAL,
	.order = FLAGS_NONE,
	.max_args = ARGS_ANY,
	.run = refuse,
};
