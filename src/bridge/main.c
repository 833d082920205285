/*
 * The bridge runs inside a sandbox, and copies bytes between its standard streams and a socket. It has no privilege
 * that the workload lacks, so nothing outside trusts it. The path by which it is run chooses its role:
 *
 *	/run/mcp/bridge NAME	is the stdio MCP server NAME; see sandbox/mcp.h
 *	/run/git/bridge		is git's proxy for the permitted remotes; see sandbox/git/git.h
 *	/run/git/sign		is gpg, as far as git needs it
 */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "git/protocol.h"
#include "sandbox/git/git.h"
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

/*
 * Each direction has a process of its own, so that neither can hold up the other. Returns 1, or 0 if the server sent
 * nothing, or -1. With `drains`, input is still taken after the server's answer has ended.
 */
static int relay(int server, bool drains)
{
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
	close(STDOUT_FILENO);
	if (drains)
		waitpid(sender, NULL, 0);
	else
		kill(sender, SIGKILL);
	return answered;
}

static int bridge_mcp(const char *name)
{
	int server = message_connect(arena_printf(MCP_DIRECTORY "/%s" MCP_SOCKET_SUFFIX, name), SOCK_STREAM);
	if (server < 0 && errno == ENOENT)
		return fail("the policy lists no stdio MCP server called %s", name);
	if (server < 0)
		return fail_errno("reach the MCP server %s", name);

	int answered = relay(server, false);
	if (answered == 0)
		return fail("the MCP server %s ended with no output; run \"agent-runc audit\" outside the sandbox",
			    name);
	return answered;
}

static int connect_to_git(void)
{
	int server = message_connect(GIT_DIRECTORY "/" GIT_SOCKET_NAME, SOCK_STREAM);

	return server < 0 ? fail_errno("reach the git server outside the sandbox") : server;
}

static int bridge_git(void)
{
	int server = connect_to_git();

	if (server < 0)
		return -1;
	return relay(server, true);
}

/* Git signs with "gpg --status-fd=2 -bsau KEY", and looks for a status line. The sandbox's own gpg does all else. */
static int sign(char **argv)
{
	struct buffer request = { 0 };
	struct bytes answer;

	if (!strings_contain(strings_from((const char *const *)argv), "-bsau")) {
		execvp("gpg", argv);
		return fail_errno("run gpg");
	}

	int server = connect_to_git();
	if (server < 0)
		return -1;
	git_packet_put(&request, GIT_SIGN_REQUEST, strlen(GIT_SIGN_REQUEST));
	if (fd_write_all(server, request.bytes.data, request.bytes.size) < 0)
		return fail_errno("ask for a signature");
	copy(STDIN_FILENO, server);
	shutdown(server, SHUT_WR);
	if (fd_read_all(server, "the signature", GIT_SIGNED_SIZE_MAX, &answer) < 0)
		return -1;

	if (!text_after(answer.data, GIT_SIGNATURE_START)) {
		const char *error = strstr(answer.data, "ERR ");

		return fail("%s", error ? error + strlen("ERR ") : "the host sent no signature");
	}
	fputs("\n[GNUPG:] SIG_CREATED \n", stderr);
	return fd_write_all(STDOUT_FILENO, answer.data, answer.size);
}

static int run(int argc, char **argv)
{
	if (streq(argv[0], GIT_BRIDGE))
		return bridge_git();
	if (streq(argv[0], GIT_SIGN_BRIDGE))
		return sign(argv);
	return argc == 2 ? bridge_mcp(argv[1]) : fail("usage: " MCP_BRIDGE " NAME");
}

int main(int argc, char **argv)
{
	if (run(argc, argv) >= 0)
		return EXIT_SUCCESS;
	fprintf(stderr, "agent-runc: %s\n", text_printable(fail_message()));
	return EXIT_FAILURE;
}
