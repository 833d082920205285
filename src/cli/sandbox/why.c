#include "why/why.h"

#include "cli/command.h"
#include "cli/sandbox/running.h"
#include "jail/jail.h"
#include "sandbox/info.h"
#include "util/arena.h"

/* Returns 1 with the policy of the running sandbox that is meant, or 0 if the question is about a new jail, or -1. */
static int load_running(const struct globals *globals, struct oci_info_file *policy)
{
	const char *name = json_map_get(globals->policy, "name");
	struct container container;
	struct running running;

	if (globals->profile_is_flag || globals->policy.count > (name ? 1 : 0))
		return 0;

	int found = running_find(globals->root, name, &running);
	if (found < 0)
		return fail("%s, with --name", arena_strdup(fail_message()));
	if (found && (running_open(globals->root, running.id, &container) < 0 || info_load(&container, policy) < 0))
		return -1;
	if (found)
		notice("for the running sandbox %s:", running.name);
	return found;
}

static int plan_new(const struct globals *globals, struct oci_info_file *policy)
{
	const struct jail_request request = { .profile = globals->profile,
					      .flags = globals->policy,
					      .state_root = globals->root };
	struct jail jail;

	if (jail_resolve(&jail, &request) < 0 || jail_plan(&jail) < 0)
		return -1;
	*policy = info_of_config(&jail.config);
	return 0;
}

static int why(struct call *call)
{
	struct oci_info_file policy;

	const int inside = why_load_own(&policy);
	if (inside < 0)
		return -1;
	if (inside && (call->globals.policy.count || call->globals.profile_is_flag))
		return fail("inside a sandbox, why explains that sandbox's policy and takes no flags");

	if (!inside) {
		int running = load_running(&call->globals, &policy);

		if (running < 0 || (!running && plan_new(&call->globals, &policy) < 0))
			return -1;
	}
	return why_print(&policy, call->args.items[0], inside);
}

const struct subcommand why_command = {
	.name = "why",
	.usage = "PATH|HOST[:PORT]",
	.summary = "say what the policy does with a path or a host",
	.details = "Prints what a sandbox may do with a path or a host, the layer of the policy that says so, and "
		   "the flag that changes it. Write ./NAME for a file that does not exist and looks like a host.\n"
		   "It answers for the sandbox that is running in this project, or the one that --name gives. If "
		   "there is none, or with other flags, it answers for a jail that would start here with those "
		   "flags. Inside a sandbox it answers for that sandbox, and is also there as " INFO_WHY ".",
	.min_args = 1,
	.max_args = 1,
	.takes_policy = true,
	.run = why,
};
