#include "jail/mcp_warden.h"

#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "jail/jail.h"
#include "sandbox/audit.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/text.h"

enum {
	RUNNING_MAX = 16,

	/* Each leaves an audit log of its own, and must not push out others'. */
	STARTS_MAX = 200,

	GRACE_MILLISECONDS = 2000,
};

/* Places in the list that is polled. The pidfds of the jails follow. */
enum {
	LISTENER,
	CONTAINER,
	FIRST_JAIL,
};

struct warden {
	struct container container;
	const struct oci_mcp_server *server;
	char *empty_project; /* a jail needs one; made at the first start */
	unsigned starts;
	struct pollfd watched[FIRST_JAIL + RUNNING_MAX];
	pid_t runtimes[FIRST_JAIL + RUNNING_MAX];
	nfds_t count;
};

static void record(const struct warden *warden, const char *event, const char *reason, opt_i32 status)
{
	(void)audit_record(&warden->container, AUDIT_ROOM_TRAFFIC,
			   (struct audit_event){ .event = event,
						 .action = "mcp",
						 .host = warden->server->name,
						 .reason = reason,
						 .status = status });
}

static int run_server(const struct warden *warden, int client)
{
	const struct jail_request request = { warden->server->command, warden->server->profile, warden->server->flags,
					      .state_root = warden->container.root };
	struct jail jail;

	if (dup2(client, STDIN_FILENO) < 0 || dup2(client, STDOUT_FILENO) < 0 || chdir(warden->empty_project) < 0)
		return fail_errno("connect the server");
	if (jail_resolve(&jail, &request) < 0)
		return -1;

	/* A profile may serve both the agent and its servers, and one server is not to reach the next. */
	jail.policy.mcp = (struct settings){ 0 };

	/* A name from a profile or the project is that of the agent's sandbox, which is in use. */
	if (!json_map_get(request.flags, "name"))
		jail.policy.name = (struct setting){ 0 };
	if (jail_plan(&jail) < 0)
		return -1;

	/* In the project, npx or "python -m" would prefer what the agent has put there. */
	jail.config.process->cwd = jail.home;
	return jail_run(&jail);
}

/* Returns why not, or NULL. */
static const char *start_jail(struct warden *warden, int client)
{
	if (warden->count == array_count(warden->watched) || warden->starts == STARTS_MAX)
		return "too-many-connections";
	if (!warden->empty_project)
		warden->empty_project = mkdtemp(arena_strdup("/tmp/agent-runc-mcp.XXXXXX"));

	pid_t pid = warden->empty_project ? fork() : -1;
	if (pid == 0) {
		record(warden, "allowed", NULL, (opt_i32){ 0 });

		int code = run_server(warden, client);
		if (code != 0)
			record(warden, "mcp-failed", code < 0 ? fail_message() : NULL, (opt_i32){ code, code > 0 });
		_exit(code != 0);
	}

	int pidfd = pid < 0 ? -1 : pidfd_open(pid, 0);
	if (pidfd < 0)
		return strerror(errno);
	warden->runtimes[warden->count] = pid;
	warden->watched[warden->count++] = (struct pollfd){ pidfd, POLLIN, 0 };
	warden->starts++;
	return NULL;
}

static void reap(struct warden *warden, nfds_t place)
{
	waitpid(warden->runtimes[place], NULL, 0);
	close(warden->watched[place].fd);
	warden->count--;
	warden->watched[place] = warden->watched[warden->count];
	warden->runtimes[place] = warden->runtimes[warden->count];
}

static void serve(struct warden *warden)
{
	while (TEMP_FAILURE_RETRY(poll(warden->watched, warden->count, -1)) > 0 &&
	       !warden->watched[CONTAINER].revents) {
		for (nfds_t i = warden->count; i-- > FIRST_JAIL;)
			if (warden->watched[i].revents)
				reap(warden, i);
		if (!warden->watched[LISTENER].revents)
			continue;

		cleanup_fd int client = accept4(warden->watched[LISTENER].fd, NULL, NULL, SOCK_CLOEXEC);
		const char *reason = client < 0 ? NULL : start_jail(warden, client);
		if (reason)
			record(warden, "refused", reason, (opt_i32){ 0 });
	}
}

/* As the protocol has it: the end of input, which has come already, then SIGTERM, then SIGKILL. */
static void end_jails(struct warden *warden)
{
	int signal = SIGTERM;

	while (warden->count > FIRST_JAIL) {
		if (poll(&warden->watched[FIRST_JAIL], 1, GRACE_MILLISECONDS) > 0) {
			reap(warden, FIRST_JAIL);
			continue;
		}
		for (nfds_t i = FIRST_JAIL; i < warden->count; i++)
			jail_signal(warden->container.root, warden->runtimes[i], signal);
		signal = SIGKILL;
	}
	if (warden->empty_project)
		rmdir(warden->empty_project);
}

int mcp_warden_main(int argc, char **argv)
{
	struct warden warden = { .watched = { { STDIN_FILENO, POLLIN, 0 }, { STDOUT_FILENO, POLLIN, 0 } },
				 .count = FIRST_JAIL };

	if (argc != 4)
		return fail("this program is for agent-runc to start");
	setsid();
	if (container_open(&warden.container, argv[1], argv[2]) < 0 || !container_config(&warden.container))
		return -1;

	list_each (server, warden.container.config->sandbox.agent.mcp_servers)
		if (streq(server->name, argv[3]))
			warden.server = server;
	if (!warden.server)
		return fail("container %s has no MCP server %s", argv[2], argv[3]);

	serve(&warden);
	end_jails(&warden);
	return 0;
}
