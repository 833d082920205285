/* Exec: runs another process in a live container. */
#include "container/feature.h"
#include "container/foreground.h"
#include "container/spawn.h"
#include "container/status.h"
#include "container/validate.h"
#include "container/workload.h"
#include "linux/credentials.h"
#include "linux/procfs.h"
#include "linux/scheduling.h"

/* Runs in the child, inside the container's namespaces. */
static int join_container(struct launch *launch)
{
	const struct oci_cpu_affinity *affinity = launch->process->exec_cpu_affinity;
	cleanup_fd int peer = -1;

	if (!affinity && launch->container->record.cgroup.dirs.count)
		scheduling_use_any_cpu();
	if (affinity && scheduling_set_cpus(affinity->final) < 0)
		return -1;

	/* With no mount namespace to join, the container's root is that of its first process. */
	if (!namespaces_own(&launch->namespaces, CLONE_NEWNS) && (fchdir(launch->init_root) < 0 || chroot(".") < 0))
		return fail_errno("enter the container's root");

	cleanup_fd int root = open("/", O_PATH | O_CLOEXEC);
	if (root < 0)
		return fail_errno("open the container's root");
	if ((namespaces_own(&launch->namespaces, CLONE_NEWUSER) && credentials_for_setup(&launch->process->user) < 0) ||
	    workload_open_session(launch, root, &peer) < 0)
		return -1;

	close_fd(&peer);
	close_fd(&root);
	return workload_run(launch);
}

/* What a process.json leaves out is taken from the first process, so that an omission never lifts a restriction. */
static void inherit(struct oci_process *process, const struct oci_process *first)
{
	process->no_new_privileges |= first->no_new_privileges && !process->capabilities;
	if (!process->capabilities)
		process->capabilities = first->capabilities;
	if (text_empty(process->apparmor_profile))
		process->apparmor_profile = first->apparmor_profile;
	if (text_empty(process->selinux_label))
		process->selinux_label = first->selinux_label;
	if (!process->rlimits.count)
		process->rlimits = first->rlimits;
	if (!process->user.umask.set)
		process->user.umask = first->user.umask;
	if (!process->oom_score_adj.set)
		process->oom_score_adj = first->oom_score_adj;
	if (!process->scheduler)
		process->scheduler = first->scheduler;
	if (!process->io_priority)
		process->io_priority = first->io_priority;
	if (!process->exec_cpu_affinity)
		process->exec_cpu_affinity = first->exec_cpu_affinity;
}

static int open_container(struct launch *launch, const struct exec_options *options)
{
	const struct container_record *record = &launch->container->record;

	cleanup_fd int init = -1;
	if (status_find_init(launch->container, &init) == 0)
		return fail("cannot exec in a stopped container");
	if (init < 0)
		return -1;
	if (!options->ignore_paused && cgroup_is_frozen(&record->cgroup))
		return fail("cannot exec in a paused container; resume it, or use --ignore-paused");

	if (namespaces_open_of(&launch->namespaces, record->pid) < 0 ||
	    cgroup_open(&record->cgroup, record->pid, options->cgroups, &launch->cgroup_entry) < 0)
		return -1;
	if (!namespaces_own(&launch->namespaces, CLONE_NEWNS)) {
		launch->init_root = procfs_open_link(record->pid, "root", O_PATH);
		if (launch->init_root < 0)
			return -1;
	}

	/* If the process is still alive, its pid was not reused while we opened its namespaces. */
	return status_has_ended(init) ? fail("cannot exec in a stopped container") : 0;
}

/* clang-format off */

static int get_ready(struct launch *launch)
{
	struct container *container = launch->container;

	if (spawn_child(launch, join_container) < 0 ||
	    rdt_admit(launch->config->linux.intel_rdt, container->id, launch->pid) < 0 ||
	    spawn_release(launch) < 0 ||
	    launch_set_up(launch) < 0)
		return -1;
	return launch_announce(launch);
}

/* clang-format on */

static int run_to_end(struct launch *launch)
{
	struct foreground foreground;

	if (launch->options->detach)
		return launch_start(launch);
	if (foreground_begin(&foreground, launch, NULL) < 0)
		return -1;

	int code = launch_start(launch);
	if (code == 0)
		code = foreground_wait(&foreground);
	foreground_end(&foreground);
	return code;
}

int container_exec(struct container *container, struct oci_process *process, const struct exec_options *options)
{
	if (!container_config(container))
		return -1;
	inherit(process, container->config->process);

	struct launch launch = launch_new(container, process, &options->process);
	launch.may_be_paused = options->ignore_paused;
	if (validate_process(launch.config, process) < 0 || open_container(&launch, options) < 0 ||
	    launch_prepare(&launch) < 0 || features_launch(STAGE_EXEC, &launch) < 0)
		return -1;

	int code = get_ready(&launch);
	if (code == 0)
		code = run_to_end(&launch);
	if (code < 0)
		launch_abort(&launch);
	return code;
}
