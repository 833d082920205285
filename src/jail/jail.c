/* From a request to a config, as a list of steps. */
#include "jail/jail.h"

#include <errno.h>

#include "jail/lookup.h"
#include "jail/steps.h"
#include "policy/load/profiles.h"
#include "policy/load/resolve.h"
#include "policy/rules/rules.h"
#include "util/path.h"
#include "util/text.h"
#include "vm/vm.h"

#define SPARE_HOME "/home/user"

/* One that cannot be looked at keeps its name, and the policy refuses it later. */
static struct host_path inspect(const char *path)
{
	struct host_path found;

	(void)host_path_inspect(path, &found);
	return found;
}

static void find_places(struct jail *jail)
{
	const char *home = host_home();

	jail->home_as_named = home && !streq(home, "/") ? home : SPARE_HOME;
	jail->home = inspect(jail->home_as_named).real;
	jail->project = jail->policy.project_directory;

	list_push(&jail->writable, jail->project);
	list_each (path, jail->policy.rw)
		list_push(&jail->listed, inspect(path->text));
	list_each (path, jail->listed)
		list_push(&jail->writable, path->real);
	list_each (path, jail->policy.ro)
		list_push(&jail->listed, inspect(path->text));
}

static int resolve(struct jail *jail, const struct jail_request *request, const char *preset)
{
	*jail = (struct jail){
		.request = *request,
		.sensitive = { .state_root = request->state_root },
		.directory = path_real("."),
	};
	if (!jail->directory)
		return fail("the current directory is gone or out of reach (%s); change to the project's",
			    strerror(errno));
	if (streq(request->profile, PROFILE_OFF))
		return fail("the profile " PROFILE_OFF " enforces nothing, so it makes no jail; use another");

	const char *named = jail_project_of_name(json_map_get(request->flags, "name"));
	struct policy_sources sources = {
		.profile = request->profile,
		.jail = true,
		.project = named ? named : jail->directory,
		.preset = preset,
		.flags = { request->flags, jail->directory },
	};
	if (policy_resolve(&jail->policy, &sources, &jail->sensitive, &jail->changes) < 0)
		return -1;
	if (named && !path_below(jail->directory, named) && streq(jail->policy.project_directory, named))
		notice("sandbox %s works in %s", jail->policy.name.text, named);
	find_places(jail);
	return 0;
}

/* A program that the project supplies does not get an agent's login by taking its name. */
int jail_resolve(struct jail *jail, const struct jail_request *request)
{
	const char *name = request->command.count ? path_name(request->command.items[0]) : NULL;

	if (resolve(jail, request, name) < 0)
		return -1;
	if (!jail->policy.preset || !streq(jail->policy.preset->name, name) ||
	    lookup_is_installed(jail, request->command.items[0]))
		return 0;
	if (resolve(jail, request, NULL) < 0)
		return -1;
	if (!jail->policy.preset && lookup_command(jail, request->command.items[0]))
		warning("%s is not installed outside the project, so it gets its preset only with --profile %s", name,
			name);
	return 0;
}

const char *jail_working_directory(const struct jail *jail)
{
	return path_below(jail->directory, jail->project) ? jail->directory : jail->project;
}

static int describe_host(struct jail *jail)
{
	if (jail_add_process(jail) < 0)
		return -1;
	jail_add_environment(jail);
	jail_add_system(jail);
	jail_adjust_etc(jail);
	if (jail_hide_system_secrets(jail) < 0 || jail_add_home(jail) < 0)
		return -1;
	jail_add_git_settings(jail);
	jail_add_toolchains(jail);
	if (jail->vm)
		vm_adjust_jail(jail);
	return jail_hide_ways_out(jail);
}

/* A jail is started from a shell and behaves like a command of that shell. Its file tree is made of the host's. */
static const struct oci_sandbox launch_settings = {
	.init = true,
	.shell_exit_codes = true,
	.dies_with_runtime = true,
	.locked_until_started = true,
	.ignores_service_manager = true,
	.masks_host_files = true,
};

int jail_plan(struct jail *jail)
{
	struct plan plan = {
		.config = &jail->config,
		.policy = &jail->policy,
		.sensitive = &jail->sensitive,
		.changes = &jail->changes,
		.jail = true,
		.project_destination = jail->project,
		.home = jail->home,
	};

	jail->config = (struct oci_config){ .oci_version = OCI_VERSION, .sandbox = launch_settings };
	if (vm_resolve(jail) < 0 || describe_host(jail) < 0 || rules_apply(&plan) < 0)
		return -1;
	jail_hide_served(jail, plan.sockets);
	if (jail->vm && vm_wrap_command(jail) < 0)
		return -1;
	if (jail->config.sandbox.kept.directory)
		jail->config.sandbox.kept.terms = jail_terms(jail);
	jail_add_landlock(jail);
	return 0;
}
