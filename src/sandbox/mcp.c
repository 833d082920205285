#include "sandbox/mcp.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "container/store.h"
#include "linux/labels.h"
#include "sandbox/features.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/message.h"
#include "util/program.h"
#include "util/text.h"

/* Creates the source of the mount at MCP_DIRECTORY, with a mount point for the bridge. */
static int create_directory(struct launch *launch)
{
	const struct container *container = launch->container;

	if (!container->config->sandbox.agent.mcp_servers.count)
		return 0;

	if (mkdirat(container->dir, MCP_STATE, 0) < 0 || fchmodat(container->dir, MCP_STATE, 0755, 0) < 0 ||
	    mknodat(container->dir, MCP_STATE "/bridge", S_IFREG | 0600, 0) < 0)
		return fail_errno("create %s", store_path(container, MCP_STATE));
	return labels_relabel(container->config, store_path(container, MCP_STATE), false);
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
	const char *socket = arena_printf(MCP_STATE "/%s" MCP_SOCKET_SUFFIX, name);
	const struct oci_agent *agent = &container->config->sandbox.agent;
	struct program supervisor = { .path = agent->mcp_supervisor.items[0], .env = supervisor_environment(agent) };

	list_append(&supervisor.args, agent->mcp_supervisor);
	list_append(&supervisor.args, strings_of(container->root, container->id, name));

	if (labels_set_for_sockets(container->config, true) < 0)
		return -1;
	cleanup_fd int listener = message_bind(container->dir, socket, SOCK_STREAM);
	if (listener < 0 || fchmodat(container->dir, socket, 0666, 0) < 0 || listen(listener, SOMAXCONN) < 0)
		return fail_errno("create %s", store_path(container, socket));
	if (labels_set_for_sockets(container->config, false) < 0)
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
