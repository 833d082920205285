/* The commands that are one call to the launcher, and checkpoint and restore, which we refuse. */

#include "cli/command.h"

static int start(struct call *call, struct container *container)
{
	(void)call;
	return container_start(container);
}

const struct subcommand start_command = {
	.name = "start",
	COMMAND_TAKES_ID,
	.summary = "let a created container's process run",
	.details = "Executes the process of a container that \"create\" has set up.",
	.run_on = start,
};

static int print_state(struct call *call, struct container *container)
{
	struct oci_state state = container_state(container);

	(void)call;
	output_json(&oci_state_type, &state, JSON_PRETTY);
	return 0;
}

const struct subcommand state_command = {
	.name = "state",
	COMMAND_TAKES_ID,
	.summary = "print a container's state as JSON",
	.details = "Prints a container's status (creating, created, running, paused or stopped), process id, "
		   "bundle and annotations, as the OCI runtime specification defines them.",
	.run_on = print_state,
};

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
	COMMAND_TAKES_ID,
	.summary = "freeze every process in a container",
	.details = "Freezes the container's cgroup until \"resume\". Its processes cannot tell.",
	.run_on = freeze,
};

const struct subcommand resume_command = {
	.name = "resume",
	COMMAND_TAKES_ID,
	.summary = "let a paused container go on",
	.details = "Thaws a container that \"pause\" has frozen.",
	.run_on = thaw,
};

struct delete_options {
	bool force;
};

static const struct flag delete_flags[] = {
	FLAG(delete_options, force, "force", 'f', NULL,
	     "kill it if it is running, and accept one that is already gone"),
};

static int delete_container(struct call *call)
{
	const struct delete_options *options = call->options;

	return container_delete(call->globals.root, call->args.items[0], options->force);
}

const struct subcommand delete_command = {
	.name = "delete",
	COMMAND_TAKES_ID,
	.summary = "remove a stopped container",
	.details = "Removes the state and cgroup of a container that has stopped or was never started, and "
		   "runs its poststop hooks. The bundle stays.",
	COMMAND_FLAGS(delete_options, delete_flags),
	.run = delete_container,
};

static const char checkpoint_details[] = "Saving a running container to disk and restoring it is not supported.";

static int refuse(struct call *call)
{
	(void)call;
	return fail("checkpoint and restore are not supported; use runc or crun for such a container");
}

const struct subcommand checkpoint_command = {
	.name = "checkpoint",
	.summary = "not supported",
	.details = checkpoint_details,
	.only_refuses = true,
	.max_args = ARGS_ANY,
	.run = refuse,
};

const struct subcommand restore_command = {
	.name = "restore",
	.summary = "not supported",
	.details = checkpoint_details,
	.only_refuses = true,
	.max_args = ARGS_ANY,
	.run = refuse,
};
