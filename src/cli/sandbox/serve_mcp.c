#include <sys/socket.h>
#include <unistd.h>

#include "cli/command.h"
#include "jail/mcp_supervisor.h"
#include "util/fail.h"

static bool is_listening(int fd)
{
	int listens = 0;
	socklen_t size = sizeof(listens);

	return getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size) == 0 && listens;
}

static int run(struct call *call)
{
	if (!is_listening(STDIN_FILENO))
		return fail("serve-mcp needs a listening socket as its standard input, and is started by agent-runc "
			    "itself; to add a server, use the policy key mcp");
	return mcp_supervise(call->args.items[0], call->args.items[1], call->args.items[2]);
}

const struct subcommand serve_mcp_command = {
	.name = "serve-mcp",
	.usage = "ROOT ID SERVER",
	.summary = "run an MCP server's jails; a sandbox starts this itself",
	.details =
		"A sandbox starts this command for each of its MCP servers that has a command. It runs the server in "
		"a new jail for each connection, and ends with the container ID.",
	.min_args = 3,
	.max_args = 3,
	.enters_container = true,
	.run = run,
};
