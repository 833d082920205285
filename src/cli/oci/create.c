/* The commands create and run, which differ only in what follows the set-up. */
#include "cli/command.h"
#include "cli/oci/bundle.h"

struct options {
	struct bundle_options bundle;
	struct create_options create;
	bool no_subreaper;
};

/* clang-format off */
#define CREATE_FLAGS                                                                  \
	BUNDLE_FLAGS(options),                                                        \
	PROCESS_FLAGS(options, create.process),                                       \
	FLAG(options, create.no_pivot, "no-pivot", 0, NULL,                           \
	     "enter the root without pivot_root, for a host that runs on a ramdisk"), \
	FLAG(options, create.no_new_keyring, "no-new-keyring", 0, NULL,               \
	     "share the caller's session keyring")
/* clang-format on */

static const struct flag create_flags[] = { CREATE_FLAGS };

static const struct flag run_flags[] = {
	CREATE_FLAGS,
	FLAG(options, create.process.detach, "detach", 'd', NULL, "return once the process has started"),
	FLAG(options, create.keep, "keep", 0, NULL, "leave the stopped container for \"delete\""),
	FLAG(options, no_subreaper, "no-subreaper", 0, NULL, "ignored, for compatibility with runc"),
};

static int launch(struct call *call, int (*action)(struct oci_config *, const struct create_options *))
{
	struct options *options = call->options;
	struct create_options *create = &options->create;
	struct bundle_plan *plan = arena_new(struct bundle_plan);

	create->id = call->args.items[0];
	create->root = call->globals.root;
	create->cgroup_driver = call->globals.cgroup_driver;
	if (bundle_plan(plan, &options->bundle, &call->globals, create->id) < 0 || policy_remember(&plan->request) < 0)
		return -1;

	create->bundle = plan->request.bundle;
	return action(&plan->config, create);
}

static int create(struct call *call)
{
	return launch(call, container_create);
}

static int run(struct call *call)
{
	return launch(call, container_run);
}

const struct subcommand create_command = {
	.name = "create",
	COMMAND_TAKES_ID,
	.summary = "set up a container, and leave it waiting for \"start\"",
	.details = "Sets up a container named ID from a bundle: a directory with a config.json, which \"spec\" "
		   "can write, and the root file system that it names. The policy is applied first; "
		   "\"explain\" shows what it changes. The process waits until \"start\".",
	COMMAND_FLAGS(options, create_flags),
	.enters_container = true,
	.run = create,
};

const struct subcommand run_command = {
	.name = "run",
	COMMAND_TAKES_ID,
	.summary = "create and start a container, and wait for it",
	.details = "Creates and starts a container named ID. Unless detached, it passes signals on, waits, "
		   "deletes the container, and exits as the process did (128+N for signal N).",
	COMMAND_FLAGS(options, run_flags),
	.enters_container = true,
	.run = run,
};
