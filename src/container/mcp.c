#include "container/mcp.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "container/store.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/message.h"
#include "util/program.h"
#include "util/text.h"

#define DIRECTORY "mcp"

static void add_bind(struct oci_config *config, const char *source, const char *destination)
{
	list_push(&config->mounts, (struct oci_mount){ destination, "bind", source,
						       .options = strings_of("bind", "ro", "nosuid", "nodev") });
}

/* A jail lays its root over the state root, which would hide the sockets. */
static int move_root_aside(const struct container *container)
{
	if (!streq(container->config->root->path, container->root))
		return 0;
	container->config->root->path = store_path(container, "root");
	return dir_create(container->config->root->path, 0755);
}

int mcp_prepare(const struct container *container)
{
	if (!container->config->sandbox.agent.mcp_servers.count)
		return 0;

	if (mkdirat(container->dir, DIRECTORY, 0) < 0 || fchmodat(container->dir, DIRECTORY, 0755, 0) < 0 ||
	    mknodat(container->dir, DIRECTORY "/bridge", S_IFREG | 0600, 0) < 0)
		return fail_errno("create %s", store_path(container, DIRECTORY));
	add_bind(container->config, store_path(container, DIRECTORY), MCP_DIRECTORY);
	add_bind(container->config, PKGLIBEXECDIR "/agent-runc-bridge", MCP_BRIDGE);
	return move_root_aside(container);
}

/* Ours, since a server's policy may pass on a variable or keep it as a secret. */
static struct strings warden_environment(const struct oci_agent *agent)
{
	struct strings env = strings_of(arena_printf("PATH=%s", agent->mcp_search_path ?: ""));

	for (char **entry = environ; *entry; entry++)
		if (!text_after(*entry, "PATH="))
			list_push(&env, *entry);
	return env;
}

static int start_warden(const struct container *container, const char *name, int pidfd)
{
	const char *socket = arena_printf(DIRECTORY "/%s" MCP_SOCKET_SUFFIX, name);
	const struct program warden = { .path = "/proc/self/exe",
					.args = strings_of(MCP_WARDEN_NAME, container->root, container->id, name),
					.env = warden_environment(&container->config->sandbox.agent) };

	cleanup_fd int listener = message_bind(container->dir, socket, SOCK_STREAM);
	if (listener < 0 || fchmodat(container->dir, socket, 0666, 0) < 0 || listen(listener, SOMAXCONN) < 0)
		return fail_errno("create %s", store_path(container, socket));

	cleanup_fd int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
	if (null < 0 || program_start(&warden, (int[]){ listener, pidfd, null }) < 0)
		return fail_errno("start the warden of MCP server %s", name);
	return 0;
}

int mcp_start_wardens(const struct container *container, int pidfd)
{
	list_each (server, container->config->sandbox.agent.mcp_servers)
		if (start_warden(container, server->name, pidfd) < 0)
			return -1;
	return 0;
}
