#include "container/spawn.h"

#include <linux/sched.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "container/channel.h"
#include "linux/credentials.h"
#include "linux/procfs.h"
#include "linux/rlimits.h"
#include "linux/scheduling.h"

static int run_child(struct launch *launch, int (*body)(struct launch *launch))
{
	struct channel_message proceed;

	if (channel_expect(launch->channel, CHANNEL_PROCEED, &proceed) < 0)
		return -1;
	launch->pid = (pid_t)proceed.value;

	if (cgroup_enter(&launch->cgroup_entry) < 0 || namespaces_finish(&launch->namespaces, launch->config) < 0 ||
	    credentials_hide() < 0)
		return -1;
	return body(launch);
}

/* Applies the settings that need privilege on the host. The child inherits them. */
static int prepare_on_host(const struct launch *launch)
{
	const struct oci_process *process = launch->process;

	if (process->oom_score_adj.set &&
	    procfs_write("self/oom_score_adj", arena_printf("%d", process->oom_score_adj.value)) < 0)
		return -1;
	if (!launch->create && process->exec_cpu_affinity &&
	    scheduling_set_cpus(process->exec_cpu_affinity->initial) < 0)
		return -1;
	return rlimits_make_room(process);
}

static pid_t clone_sibling(const struct launch *launch)
{
	struct clone_args args = { .flags = CLONE_PARENT | (unsigned)namespaces_for_clone(&launch->namespaces) };

	if (launch->cgroup_entry.clone_into >= 0) {
		args.flags |= CLONE_INTO_CGROUP;
		args.cgroup = (unsigned)launch->cgroup_entry.clone_into;
	}

	pid_t pid = (pid_t)syscall(SYS_clone3, &args, sizeof(args));
	return pid < 0 ? namespaces_explain_failure(&launch->namespaces) : pid;
}

/* The intermediate process. Returns the child's pid, or -1. In the child this does not return. */
static pid_t intermediate_main(struct launch *launch, int childs_end, int (*body)(struct launch *launch))
{
	/*
	 * An ordinary user can write the id maps only of a dumpable child, so that child turns dumping off afterwards.
	 */
	bool maps_need_access = (launch->namespaces.created & CLONE_NEWUSER) && geteuid() != 0;

	close(launch->channel);
	close(launch->container->dir);
	if (prepare_on_host(launch) < 0 || (!maps_need_access && credentials_hide() < 0) ||
	    namespaces_join(&launch->namespaces) < 0)
		return -1;

	pid_t pid = clone_sibling(launch);
	if (pid != 0)
		return pid;

	launch->channel = childs_end;
	channel_take_warnings(childs_end);
	run_child(launch, body);
	channel_fail(launch->channel);
}

/*
 * vfork lets the intermediate process share our memory, which saves copying it twice. So it leaves its result and its
 * failure message in our variables, and when it turns dumping off, that applies to us too.
 */
static int run_intermediate(struct launch *launch, int childs_end, int (*body)(struct launch *launch))
{
	fail_record("the process that enters the container's namespaces was killed");
	launch->pid = -1;

	/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */
	pid_t pid = vfork();
	if (pid == 0) {
		launch->pid = intermediate_main(launch, childs_end, body);
		_exit(EXIT_SUCCESS);
	}
	/* NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */
	if (pid < 0)
		return fail_errno("fork");

	int cause = errno;
	waitpid(pid, NULL, 0);
	prctl(PR_SET_DUMPABLE, 1);
	errno = cause;
	return launch->pid < 0 ? -1 : 0;
}

int spawn_child(struct launch *launch, int (*body)(struct launch *launch))
{
	int ends[2];

	/* If our caller ignores SIGCHLD, the kernel would reap our children for us, and their status with them. */
	signal(SIGCHLD, SIG_DFL);

	if (procfs() < 0)
		return -1;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno("create a channel");
	cleanup_fd int childs_end = ends[1];
	launch->channel = ends[0];

	int result = run_intermediate(launch, childs_end, body);
	cgroup_entry_close(&launch->cgroup_entry);
	namespaces_close(&launch->namespaces);
	if (result < 0)
		return -1;

	launch->pidfd = pidfd_open(launch->pid, 0);
	return launch->pidfd < 0 ? fail_errno("open the container's process") : 0;
}

int spawn_release(const struct launch *launch)
{
	return channel_send(launch->channel, CHANNEL_PROCEED, (uint32_t)launch->pid, -1);
}
