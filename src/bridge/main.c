/*
 * /run/mcp/bridge NAME runs inside a sandbox, and to its caller it is the stdio MCP server NAME. It only copies bytes
 * between its standard streams and that server's socket. It has no privilege that the workload lacks, so nothing
 * outside trusts it. See sandbox/mcp.h.
 */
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

	for (;;) {
		ssize_t size = read(from, buffer, sizeof(buffer));

		if (size <= 0 || fd_write_all(to, buffer, (size_t)size) < 0)
			return any;
		any = true;
	}
}

/* Each direction has a process of its own, so that neither can hold up the other. */
static int bridge(const char *name)
{
	int server = message_connect(arena_printf(MCP_DIRECTORY "/%s" MCP_SOCKET_SUFFIX, name), SOCK_STREAM);
	if (server < 0 && errno == ENOENT)
		return fail("the policy lists no stdio MCP server called %s", name);
	if (server < 0)
		return fail_errno("reach the MCP server %s", name);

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
	if (!answered)
		return fail("the MCP server %s ended with no output; run \"agent-runc audit\" outside the sandbox",
			    name);
	return 0;
}

int main(int argc, char **argv)
{
	int result = argc == 2 ? bridge(argv[1]) : fail("usage: " MCP_BRIDGE " NAME");

	if (result == 0)
		return EXIT_SUCCESS;
	fprintf(stderr, "agent-runc: %s\n", text_printable(fail_message()));
	return EXIT_FAILURE;
}
