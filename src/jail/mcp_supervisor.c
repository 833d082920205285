#include "jail/mcp_supervisor.h"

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

	/* Each start leaves an audit log, and too many would push out the logs of other sandboxes. */
	STARTS_MAX = 200,

	GRACE_MILLISECONDS = 2000,
};

/* Places in the list that is polled. The pidfds of the jails follow. */
enum {
	LISTENER,
	CONTAINER,
	FIRST_JAIL,
};

struct supervisor {
	struct container container;
	const struct oci_mcp_server *server;
	char *empty_project; /* for a server that gets no project; made at the first start */
	unsigned starts;
	struct pollfd watched[FIRST_JAIL + RUNNING_MAX];
	pid_t runtimes[FIRST_JAIL + RUNNING_MAX];
	nfds_t count;
};

static void record(const struct supervisor *supervisor, const char *event, const char *reason, opt_i32 status)
{
	(void)audit_record(&supervisor->container, AUDIT_ROOM_TRAFFIC,
			   (struct audit_event){ .event = event,
						 .action = "mcp",
						 .host = supervisor->server->name,
						 .reason = reason,
						 .status = status });
}

static int run_server(const struct supervisor *supervisor, int client)
{
	const struct jail_request request = { supervisor->server->command, supervisor->server->profile,
					      supervisor->server->flags, .state_root = supervisor->container.root,
					      .mcp_server = true };
	struct jail jail;

	if (dup2(client, STDIN_FILENO) < 0 || dup2(client, STDOUT_FILENO) < 0 || chdir(supervisor->empty_project) < 0)
		return fail_errno("connect the server");
	if (jail_resolve(&jail, &request) < 0 || jail_plan(&jail) < 0)
		return -1;
	return jail_run(&jail);
}

/* Starts a server for one client. Returns NULL, or the reason for refusing the client. */
static const char *start_jail(struct supervisor *supervisor, int client)
{
	if (supervisor->count == array_count(supervisor->watched) || supervisor->starts == STARTS_MAX)
		return "too-many-connections";
	if (!supervisor->empty_project)
		supervisor->empty_project = mkdtemp(arena_strdup("/tmp/agent-runc-mcp.XXXXXX"));
	if (!supervisor->empty_project)
		return strerror(errno);

	pid_t pid = fork();
	if (pid < 0)
		return strerror(errno);
	if (pid == 0) {
		record(supervisor, "allowed", NULL, (opt_i32){ 0 });

		int code = run_server(supervisor, client);
		if (code != 0)
			record(supervisor, "mcp-failed", code < 0 ? fail_message() : NULL, (opt_i32){ code, code > 0 });
		_exit(code != 0);
	}

	int pidfd = pidfd_open(pid, 0);
	if (pidfd < 0)
		return strerror(errno);
	supervisor->runtimes[supervisor->count] = pid;
	supervisor->watched[supervisor->count++] = (struct pollfd){ pidfd, POLLIN, 0 };
	supervisor->starts++;
	return NULL;
}

static void reap(struct supervisor *supervisor, nfds_t place)
{
	waitpid(supervisor->runtimes[place], NULL, 0);
	close(supervisor->watched[place].fd);
	supervisor->count--;
	supervisor->watched[place] = supervisor->watched[supervisor->count];
	supervisor->runtimes[place] = supervisor->runtimes[supervisor->count];
}

static void serve(struct supervisor *supervisor)
{
	while (TEMP_FAILURE_RETRY(poll(supervisor->watched, supervisor->count, -1)) > 0 &&
	       !supervisor->watched[CONTAINER].revents) {
		for (nfds_t i = supervisor->count; i-- > FIRST_JAIL;)
			if (supervisor->watched[i].revents)
				reap(supervisor, i);
		if (!supervisor->watched[LISTENER].revents)
			continue;

		cleanup_fd int client = accept4(supervisor->watched[LISTENER].fd, NULL, NULL, SOCK_CLOEXEC);
		const char *reason = client < 0 ? NULL : start_jail(supervisor, client);
		if (reason)
			record(supervisor, "refused", reason, (opt_i32){ 0 });
	}
}

/* The MCP specification ends a server by closing its input, which has happened already, then SIGTERM, then SIGKILL. */
static void end_jails(struct supervisor *supervisor)
{
	int signal = SIGTERM;

	while (supervisor->count > FIRST_JAIL) {
		if (poll(&supervisor->watched[FIRST_JAIL], 1, GRACE_MILLISECONDS) > 0) {
			reap(supervisor, FIRST_JAIL);
			continue;
		}
		for (nfds_t i = FIRST_JAIL; i < supervisor->count; i++)
			jail_signal(supervisor->container.root, supervisor->runtimes[i], signal);
		signal = SIGKILL;
	}
	if (supervisor->empty_project)
		rmdir(supervisor->empty_project);
}

int mcp_supervise(const char *root, const char *id, const char *name)
{
	struct supervisor supervisor = { .watched = { { STDIN_FILENO, POLLIN, 0 }, { STDOUT_FILENO, POLLIN, 0 } },
					 .count = FIRST_JAIL };

	setsid();
	if (container_open(&supervisor.container, root, id) < 0 || !container_config(&supervisor.container))
		return -1;

	list_each (server, supervisor.container.config->sandbox.agent.mcp_servers)
		if (streq(server->name, name))
			supervisor.server = server;
	if (!supervisor.server)
		return fail("container %s has no MCP server %s", id, name);

	serve(&supervisor);
	end_jails(&supervisor);
	return 0;
}
