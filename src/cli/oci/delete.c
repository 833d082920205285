#include "cli/command.h"

struct options {
	bool force;
};

static const struct flag flags[] = {
	FLAG(options, force, "force", 'f', NULL, "kill it if it is running, and accept one that is already gone"),
};

static int delete_container(struct call *call)
{
	const struct options *options = call->options;

	return container_delete(call->globals.root, call->args.items[0], options->force);
}

const struct subcommand delete_command = {
	.name = "delete",
	.usage = "ID",
	.summary = "remove a stopped container",
	.details = "Removes the state and cgroup of a container that has stopped or was never started, and "
		   "runs its poststop hooks. The bundle stays.",
	COMMAND_FLAGS(options, flags),
	.min_args = 1,
	.max_args = 1,
	.run = delete_container,
};
