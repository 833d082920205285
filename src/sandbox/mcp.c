#include "sandbox/mcp.h"

#include <fcntl.h>

#include "sandbox/bridge.h"
#include "sandbox/features.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/program.h"
#include "util/text.h"

/* Creates the source of the mount at MCP_DIRECTORY, with a mount point for the bridge. */
static int create_directory(struct launch *launch)
{
	const struct container *container = launch->container;

	if (!container->config->sandbox.agent.mcp_servers.count)
		return 0;
	return bridge_create_directory(container, MCP_STATE, strings_of("bridge"));
}

/* The supervisor gets our environment, since a server's policy may pass a variable on or use it as a secret. */
static struct strings supervisor_environment(const struct oci_agent *agent)
{
	struct strings env = strings_of(arena_printf("PATH=%s", agent->mcp_search_path ?: ""));

	for (char **entry = environ; *entry; entry++)
		if (!text_after(*entry, "PATH="))
			list_push(&env, *entry);
	return env;
}

static int start_supervisor(const struct container *container, const char *name, int pidfd)
{
	const struct oci_agent *agent = &container->config->sandbox.agent;
	struct program supervisor = { .path = agent->mcp_supervisor.items[0], .env = supervisor_environment(agent) };

	list_append(&supervisor.args, agent->mcp_supervisor);
	list_append(&supervisor.args, strings_of(container->root, container->id, name));

	cleanup_fd int listener = bridge_listen(container, MCP_STATE, arena_printf("%s" MCP_SOCKET_SUFFIX, name));
	if (listener < 0)
		return -1;

	cleanup_fd int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
	if (null < 0 || program_start(&supervisor, (int[]){ listener, pidfd, null }) < 0)
		return fail_errno("start the supervisor of MCP server %s", name);
	return 0;
}

static int start_supervisors(struct launch *launch)
{
	list_each (server, launch->config->sandbox.agent.mcp_servers)
		if (start_supervisor(launch->container, server->name, launch->pidfd) < 0)
			return -1;
	return 0;
}

const struct feature mcp_feature = {
	.launch[STAGE_PREPARE] = create_directory,
	.launch[STAGE_READY] = start_supervisors,
};
