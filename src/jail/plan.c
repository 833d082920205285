/* Turns a request into a jail's config, by the steps in steps.h. */
#include "jail/jail.h"

#include <errno.h>

#include "jail/caches.h"
#include "jail/steps.h"
#include "policy/host/writable.h"
#include "policy/load/profiles.h"
#include "policy/load/resolve.h"
#include "policy/rules/rules.h"
#include "util/path.h"
#include "util/text.h"

#define SPARE_HOME "/home/user"

static int add_listed(struct jail *jail, struct settings paths)
{
	struct host_path found;

	/* A path that is missing or out of reach is refused later, by the rule that binds it. */
	list_each (path, paths) {
		if (host_path_look(path->text, &found) < 0)
			return -1;
		list_push(&jail->listed, found);
	}
	return 0;
}

static int find_places(struct jail *jail)
{
	const char *home = host_home();
	struct host_path found;

	jail->home_as_named = home && !streq(home, "/") ? home : SPARE_HOME;
	if (host_path_look(jail->home_as_named, &found) < 0)
		return -1;
	jail->home = found.real;
	jail->project = jail->policy->project_directory;

	if (add_listed(jail, jail->policy->rw) < 0 || add_listed(jail, jail->policy->ro) < 0)
		return -1;
	return writable_by_policy(jail->policy, &jail->writable);
}

static int resolve(struct jail *jail, const struct jail_request *request, const char *preset)
{
	*jail = (struct jail){
		.request = *request,
		.sensitive = { .state_root = request->state_root },
		.directory = path_real("."),
	};
	if (!jail->directory)
		return fail("the current directory is gone or unreadable (%s); change to the project's directory",
			    strerror(errno));
	if (streq(request->profile, PROFILE_OFF))
		return fail("the profile " PROFILE_OFF " enforces nothing, so it makes no jail; use another");

	const char *named;
	if (jail_project_of_name(request, &named) < 0)
		return -1;

	const char *project = named, *untrusted_top = NULL;
	if (!named && !json_map_get(request->flags, "project")) {
		project = jail_default_project(jail->directory, &jail->sensitive, &untrusted_top);
		if (!project)
			return -1;
	}

	struct policy_sources sources = {
		.profile = request->profile,
		.jail = true,
		.mcp_server = request->mcp_server,
		.project = project,
		.preset = preset,
		.flags = { request->flags, jail->directory },
	};
	jail->policy = policy_resolve(&sources, &jail->sensitive, &jail->changes);
	if (!jail->policy)
		return -1;
	if (named && !path_below(jail->directory, named) && streq(jail->policy->project_directory, named))
		notice("sandbox %s works in %s", jail->policy->name.text, named);
	if (untrusted_top && !jail->policy->project.text)
		notice("git will not work inside, since a jail may have made the repository in %s; if it is yours, "
		       "pass --project with that path once",
		       untrusted_top);
	return find_places(jail);
}

/* Whether the command is no program from the project. An image's own PATH decides what a bare name means. */
static bool is_installed(const struct jail *jail, const char *command)
{
	if (!jail->request.image)
		return jail_command_is_installed(jail, command);
	if (*command != '/')
		return !strchr(command, '/');
	return !write_access_any(jail->writable, &(struct host_path){ .real = path_clean(command) });
}

/* The command's name selects a preset, but a program from the project must not get an agent's login by its name. */
int jail_resolve(struct jail *jail, const struct jail_request *request)
{
	const char *name = request->command.count ? path_name(request->command.items[0]) : NULL;

	if (resolve(jail, request, name) < 0)
		return -1;
	if (!jail->policy->preset || !streq(jail->policy->preset->name, name) ||
	    is_installed(jail, request->command.items[0]))
		return 0;
	if (resolve(jail, request, NULL) < 0)
		return -1;
	if (!jail->policy->preset && jail_find_command(jail, request->command.items[0]))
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
	if (jail_add_process(jail) < 0 || jail_add_system(jail) < 0 || jail_adjust_etc(jail) < 0 ||
	    jail_hide_system_secrets(jail) < 0 || jail_add_home(jail) < 0 || jail_add_git_settings(jail) < 0 ||
	    jail_add_toolchains(jail) < 0)
		return -1;
	if (jail_add_tool_settings(jail) < 0 || jail_follow_system_links(jail) < 0 || caches_plan(jail) < 0)
		return -1;
	if (jail->vm)
		jail_fit_to_qemu(jail);
	return jail_hide_ways_out(jail);
}

/* A jail is started from a shell and behaves like a command of that shell. Its file tree is made of the host's. */
static const struct oci_sandbox launch_settings = {
	.launch = { .init = true,
		    .shell_exit_codes = true,
		    .dies_with_runtime = true,
		    .locked_until_started = true,
		    .ignores_service_manager = true },
	.masks_host_files = true,
};

static int apply_rules(struct jail *jail)
{
	struct plan plan = {
		.config = &jail->config,
		.policy = jail->policy,
		.sensitive = &jail->sensitive,
		.changes = &jail->changes,
		.jail = true,
		.explains = jail->request.dry_run,
		.learns = jail->request.learns,
		.runs_qemu = jail->vm != NULL,
		.capabilities = jail->capabilities,
		.project_destination = jail->project,
		.home = jail->home,
	};

	if (rules_apply(&plan) < 0)
		return -1;
	jail_hide_served(jail, plan.sockets);
	return 0;
}

int jail_plan(struct jail *jail)
{
	jail->config = (struct oci_config){ .oci_version = OCI_VERSION, .sandbox = launch_settings };
	if (jail_size_guest(jail) < 0 || describe_host(jail) < 0 || apply_rules(jail) < 0)
		return -1;
	jail->config.sandbox.info.mcp_server = jail->request.mcp_server;
	if (jail->vm && jail_add_guest(jail) < 0)
		return -1;
	if (jail->request.in_worktree && jail->config.sandbox.gateway)
		list_each (port, jail->config.sandbox.gateway->publish)
			port->movable = true;
	jail->config.sandbox.kept.terms = jail_terms(jail);
	jail_add_landlock(jail);
	return 0;
}
