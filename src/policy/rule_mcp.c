/*
 * An MCP server with a URL is a secret's route. One with a command runs outside, with grants that the agent
 * lacks, so it must not run anything that the agent can write.
 */
#include <stdlib.h>
#include <unistd.h>

#include "container/mcp.h"
#include "linux/mount_options.h"
#include "policy/mcp.h"
#include "policy/rules.h"
#include "policy/trust.h"
#include "util/path.h"
#include "util/text.h"

enum {
	SERVERS_MAX = 32
};

/* `path` is absolute. */
static bool agent_can_write(const struct plan *plan, const char *path)
{
	struct host_path found;

	(void)host_path_inspect(path, &found);
	list_each (mount, plan->config->mounts) {
		const char *source = mount_is_bind(mount) && !mount_is_read_only(mount) ? mount->source : NULL;

		if (source && (path_below(found.written, source) || path_below(found.real, source) ||
			       host_path_escapes(&found, source)))
			return true;
	}
	return false;
}

static const char *safe_search_path(const struct plan *plan)
{
	struct strings all = strings_split(getenv("PATH") ?: "/usr/local/bin:/usr/bin:/bin", ":"), safe = { 0 };

	list_each (directory, all)
		if (**directory == '/' && !agent_can_write(plan, *directory))
			list_push(&safe, *directory);
	return strings_join(safe, ":");
}

/* What the server's jail will find, which "npm link" or the like may have made a link into the project. */
static const char *find_program(const struct plan *plan, const char *name)
{
	struct strings directories = strings_split(safe_search_path(plan), ":");

	list_each (directory, directories)
		if (!strchr(name, '/') && access(path_join(*directory, name), X_OK) == 0)
			return path_join(*directory, name);
	return name;
}

/* A directory of the agent's is a fit argument for a server that serves files. A file is taken for code. */
static int check_command(const struct plan *plan, struct strings command)
{
	struct host_path found;

	if (strchr(command.items[0], '/') && command.items[0][0] != '/')
		return fail("its program must be on PATH, or have an absolute path");

	struct strings words = strings_from(command.items);
	words.items[0] = find_program(plan, words.items[0]);
	list_each (word, words)
		if (**word == '/' && agent_can_write(plan, *word) &&
		    (host_path_inspect(*word, &found) < 0 || !S_ISDIR(found.status.st_mode)))
			return fail("the sandbox could rewrite %s; install the server outside the project", *word);
	return 0;
}

/* The server's jail reads the project's file for itself. */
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
	bool writes = project && streq(server->project, "write") && policy->project_mode.number == PROJECT_WRITE;
	struct json_map flags = { 0 };

	list_push(&flags, (struct json_pair){ "project-mode", writes ? "write" : "read-only" });
	list_each (flag, server->policy)
		list_push(&flags, *flag);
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

	if (policy->isolation.number == ISOLATION_VM)
		return fail("its socket cannot lead into a virtual machine; give it a url, or use "
			    "isolation=namespaces");
	if (agent->mcp_servers.count == SERVERS_MAX)
		return fail("there are more than %d servers with a command", SERVERS_MAX);
	if (check_command(plan, server->command) < 0)
		return -1;

	added.flags = flags_of(policy, server);
	agent->mcp_search_path = safe_search_path(plan);
	list_push(&agent->mcp_servers, added);
	changes_add(plan->changes, "mcp", layer, "\"" MCP_BRIDGE " %s\" runs %s in a jail of its own", server->name,
		    server->command.items[0]);
	return 0;
}

int rule_mcp(struct plan *plan)
{
	list_each (listed, plan->policy->mcp) {
		const struct mcp_server *server = listed->details;

		/* A later one takes the name. */
		if (listed != settings_find(plan->policy->mcp, listed->text))
			continue;
		if ((server->command.count ? add_command(plan, server, listed->layer)
					   : plan_add_secret(plan, &server->http, listed->layer)) < 0)
			return fail_within("MCP server %s", server->name);
	}
	return 0;
}
