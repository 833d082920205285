/* The commands start, state, pause, resume and delete, each of which is one call to the launcher. */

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
	.usage = "ID",
	.summary = "remove a stopped container",
	.details = "Removes the state and cgroup of a container that has stopped or was never started, and "
		   "runs its poststop hooks. The bundle stays.",
	COMMAND_FLAGS(delete_options, delete_flags),
	.min_args = 1,
	.max_args = 1,
	.run = delete_container,
};
