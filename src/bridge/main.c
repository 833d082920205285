/* /run/mcp/bridge NAME, inside a sandbox: to its caller it is the stdio MCP server NAME. See container/mcp.h. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sandbox/mcp.h"
#include "util/arena.h"
#include "util/file.h"
#include "util/message.h"
#include "util/text.h"

/* Returns whether there was anything to copy. */
static bool copy(int from, int to)
{
	char buffer[64 << 10];
	bool any = false;

	for (ssize_t size; (size = read(from, buffer, sizeof(buffer))) > 0; any = true)
		if (fd_write_all(to, buffer, (size_t)size) < 0)
			break;
	return any;
}

/* A process for each direction, so that neither can hold up the other. */
static int bridge(const char *name)
{
	int server = message_connect(arena_printf(MCP_DIRECTORY "/%s" MCP_SOCKET_SUFFIX, name), SOCK_STREAM);
	if (server < 0)
		return errno == ENOENT ? fail("the policy lists no stdio MCP server called %s", name)
				       : fail_errno("reach the MCP server %s", name);

	pid_t sender = fork();
	if (sender < 0)
		return fail_errno("fork");
	if (sender == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		close(STDOUT_FILENO);
		copy(STDIN_FILENO, server);
		_exit(shutdown(server, SHUT_WR) < 0);
	}

	bool answered = copy(server, STDOUT_FILENO);
	kill(sender, SIGKILL);
	return answered ? 0 : fail("the MCP server %s ended without a word; see \"agent-runc audit\" outside", name);
}

int main(int argc, char **argv)
{
	if ((argc == 2 ? bridge(argv[1]) : fail("usage: " MCP_BRIDGE " NAME")) == 0)
		return EXIT_SUCCESS;
	fprintf(stderr, "agent-runc: %s\n", text_printable(fail_message()));
	return EXIT_FAILURE;
}
