/* The git server: a process outside the sandbox, which forks for each connection and ends with the container. */
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "git/protocol.h"
#include "linux/id_map.h"
#include "sandbox/bridge.h"
#include "sandbox/features.h"
#include "sandbox/git/git.h"
#include "sandbox/git/session.h"
#include "util/arena.h"
#include "util/child.h"
#include "util/cleanup.h"
#include "util/path.h"
#include "util/program.h"
#include "util/text.h"

enum {
	SESSIONS_MAX = 8,
	FULL_POLL_MILLISECONDS = 50,
	ID_MAP_SIZE_MAX = 16 << 10,
};

/* A request line is "git-upload-pack /REMOTE/" or "git-receive-pack /REMOTE/". What follows its NUL is ignored. */
static int serve_remote(struct git_session *session, const char *request)
{
	list_each (remote, session->config->remotes) {
		const bool fetches = streq(request, arena_printf("git-upload-pack /%s/", remote->name));

		if (!fetches && !streq(request, arena_printf("git-receive-pack /%s/", remote->name)))
			continue;
		session->remote = remote;
		return fetches ? git_serve_fetch(session) : git_serve_push(session);
	}
	return fail("git-push permits no such repository or service: %.100s", request);
}

static int serve_request(struct git_session *session, const char *request)
{
	cleanup_fd int directory = dir_open_private(session->config->directory);
	if (directory < 0)
		return -1;
	session->scratch = mkdtemp(path_join(session->config->directory, "scratch.XXXXXX"));
	if (!session->scratch)
		return fail_errno("create a directory in %s", session->config->directory);

	int result = streq(request, GIT_SIGN_REQUEST) ? git_serve_sign(session) : serve_remote(session, request);
	if (tree_remove(AT_FDCWD, session->scratch) < 0)
		return -1;
	return result;
}

static void serve_client(const struct container *container, int client)
{
	struct git_session session = { container, &container->config->sandbox.git, .client = client };
	struct buffer answer = { 0 };
	struct bytes request;
	char unread[4096];

	if (git_packet_read(client, &request) <= 0)
		return;
	if (serve_request(&session, request.data) < 0) {
		const char *line = arena_printf("ERR %.900s", text_printable(fail_message()));

		git_session_refuse(&session, NULL);
		git_packet_put(&answer, line, strlen(line));
		fd_write_all(client, answer.bytes.data, answer.bytes.size);
	}

	/* A client that is still sending a refused pack would die of SIGPIPE before it has shown the reason. */
	shutdown(client, SHUT_WR);
	while (read(client, unread, sizeof(unread)) > 0)
		;
}

static void serve(const struct container *container, int listener, int pidfd)
{
	int sessions = 0;

	for (;;) {
		while (waitpid(-1, NULL, WNOHANG) > 0)
			sessions--;

		/* While the server is full, further clients wait in the socket's queue. */
		const bool is_full = sessions >= SESSIONS_MAX;
		struct pollfd events[] = { { pidfd, POLLIN, 0 }, { is_full ? -1 : listener, POLLIN, 0 } };
		if (poll(events, array_count(events), is_full ? FULL_POLL_MILLISECONDS : -1) < 0 || events[0].revents)
			break;
		if (!events[1].revents)
			continue;

		cleanup_fd int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
		pid_t pid = client < 0 ? -1 : fork();
		if (pid == 0) {
			serve_client(container, client);
			_exit(EXIT_SUCCESS);
		}
		sessions += pid > 0;
	}

	/* This ends git, ssh and gpg in our process group. The sessions block the signal, and so clean up. */
	kill(0, SIGTERM);
}

/* Returns the outer id to which the map gives the id 0 and no other, as a rootless engine's does, or NULL. */
static const char *outer_id_of_root(struct bytes map)
{
	const struct strings fields = strings_split(map.data, " \n");

	return fields.count >= 3 && streq(fields.items[0], "0") && streq(fields.items[2], "1") ? fields.items[1] : NULL;
}

/* A rootless engine runs us as user 0 of a namespace, for whom ssh and gpg would look for root's keys. */
static int become_engines_user(void)
{
	struct bytes uids, gids;

	if (geteuid() != 0 || !id_map_in_user_namespace())
		return 0;
	if (file_read(AT_FDCWD, "/proc/self/uid_map", ID_MAP_SIZE_MAX, &uids) < 0 ||
	    file_read(AT_FDCWD, "/proc/self/gid_map", ID_MAP_SIZE_MAX, &gids) < 0)
		return -1;

	const char *uid = outer_id_of_root(uids), *gid = outer_id_of_root(gids);
	if (!uid || !gid)
		return 0;
	if (unshare(CLONE_NEWUSER) < 0)
		return fail_errno("create a user namespace for git");
	if (file_set(AT_FDCWD, "/proc/self/setgroups", "deny") < 0 ||
	    file_set(AT_FDCWD, "/proc/self/gid_map", arena_printf("%s 0 1", gid)) < 0)
		return -1;
	return file_set(AT_FDCWD, "/proc/self/uid_map", arena_printf("%s 0 1", uid));
}

static void discard_warning(const char *message)
{
	(void)message;
}

/* A descriptor that is meant for one of a program's standard streams must not have the number of another. */
static bool fill_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (open("/dev/null", O_RDWR | O_CLOEXEC) != fd)
			return false;
	return true;
}

/* Runs in a child, which forks the server and exits, so that the runtime need not reap the server. */
static int fork_server(void *context)
{
	const struct launch *launch = context;

	cleanup_fd int listener = bridge_listen(launch->container, GIT_STATE, GIT_SOCKET_NAME);
	if (listener < 0 || become_engines_user() < 0)
		return -1;

	pid_t pid = fork();
	if (pid < 0)
		return fail_errno("start the git server");
	if (pid > 0)
		return 0;

	warnings_go_to(discard_warning);
	if (program_detach((int[]){ listener, launch->pidfd }, 2) == 0 && fill_standard_streams())
		serve(launch->container, listener, launch->pidfd);
	_exit(EXIT_SUCCESS);
}

static int create_directory(struct launch *launch)
{
	if (!launch->config->sandbox.git.directory)
		return 0;
	return bridge_create_directory(launch->container, GIT_STATE, GIT_BRIDGE_NAMES);
}

static int start_server(struct launch *launch)
{
	if (!launch->config->sandbox.git.directory)
		return 0;
	return child_call("the git server", fork_server, launch);
}

const struct feature git_feature = {
	.launch[STAGE_PREPARE] = create_directory,
	.launch[STAGE_READY] = start_server,
};
