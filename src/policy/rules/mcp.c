/* An MCP server with a URL is a secret's route. One with a command gets a jail of its own. */
#include "sandbox/mcp.h"
#include "policy/host/writable.h"
#include "policy/load/trust.h"
#include "policy/rules/mcp_command.h"
#include "policy/rules/rules.h"
#include "sandbox/bridge.h"
#include "util/executables.h"
#include "util/path.h"
#include "util/text.h"

enum {
	SERVERS_MAX = 32
};

/* Passes the agent's patterns on, except those from the project's file, which the server's jail reads itself. */
static void pass_guards(struct json_map *flags, const char *key, struct settings globs, const char *project)
{
	list_each (glob, globs)
		if (!streq(glob->layer, path_join(project, PROJECT_FILE)))
			list_push(flags, (struct json_pair){ key, glob->text });
}

/* The server does no more to the project than the agent may. Of two flags, the later wins. */
static struct json_map flags_of(const struct policy *policy, const struct mcp_server *server)
{
	const char *project = server->project ? policy->project_directory : NULL;
	bool writes = project && streq(server->project, "write") && policy->project_mode.number >= PROJECT_WRITE;
	struct json_map flags = { 0 };

	list_push(&flags, (struct json_pair){ "project-mode", writes ? "write" : "read-only" });
	list_append(&flags, server->policy);
	if (!project)
		return flags;

	list_push(&flags, (struct json_pair){ "project", project });
	if (!writes)
		list_push(&flags, (struct json_pair){ "project-mode", "read-only" });
	pass_guards(&flags, "mask", policy->mask, project);
	pass_guards(&flags, "protect", policy->protect, project);
	return flags;
}

static int add_command(struct plan *plan, const struct mcp_server *server, const char *layer)
{
	const struct policy *policy = plan->policy;
	struct oci_agent *agent = &plan->config->sandbox.agent;
	struct oci_mcp_server added = { server->name, server->command, .profile = server->profile };
	struct strings writable = { 0 };

	if (policy->isolation.number == ISOLATION_VM)
		return fail("its socket cannot lead into a virtual machine; give it a url, or use "
			    "isolation=namespaces");
	if (agent->mcp_servers.count == SERVERS_MAX)
		return fail("there are more than %d servers with a command", SERVERS_MAX);
	if (writable_by_mounts(plan->config->mounts, &writable) < 0 ||
	    mcp_search_path(writable, &agent->mcp_search_path) < 0 ||
	    mcp_check_command(writable, agent->mcp_search_path, server) < 0)
		return -1;

	added.flags = flags_of(policy, server);
	list_push(&agent->mcp_servers, added);
	changes_add(plan->changes, "mcp", layer, "\"" MCP_BRIDGE " %s\" runs %s in a jail of its own", server->name,
		    server->command.items[0]);
	return 0;
}

int rule_mcp(struct plan *plan)
{
	list_each (listed, plan->policy->mcp) {
		const struct mcp_server *server = listed->details;

		/* Of two servers with one name, the later wins. */
		if (listed != settings_find(plan->policy->mcp, listed->text))
			continue;
		int result = server->command.count ? add_command(plan, server, listed->layer)
						   : plan_add_secret(plan, &server->http, listed->layer);
		if (result < 0)
			return fail_within("MCP server %s", server->name);
	}
	if (!plan->config->sandbox.agent.mcp_servers.count)
		return 0;

	plan->config->sandbox.agent.mcp_supervisor = strings_of(RUNTIME_INSTALLED_PATH, "serve-mcp", "--");
	bridge_add_mounts(&plan->config->mounts, MCP_STATE, strings_of("bridge"));
	return 0;
}
