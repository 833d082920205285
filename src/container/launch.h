/*
 * The launch of one process into a container, either its first process or an exec. The runtime fills in this struct
 * before it forks, so the child starts with its own copy.
 */
#pragma once

#include "container/container.h"
#include "linux/credentials.h"
#include "linux/namespaces.h"
#include "seccomp/seccomp.h"

struct launch;

/* A descriptor that the runtime polls while it waits in the foreground. */
struct launch_watch {
	const int *fd; /* read before each poll, so that setting it to -1 ends the watch */
	int (*on_readable)(struct launch *launch);
};

struct launch {
	struct container *container;
	const struct oci_config *config;
	struct oci_process *process;
	const struct process_options *options;
	const struct create_options *create; /* NULL for an exec */

	bool may_be_paused; /* the child may stay frozen until someone resumes the container */
	int inherited_fds;  /* how many descriptors after standard error the workload inherits */
	struct capabilities capabilities;
	struct seccomp_filter filter;
	struct namespaces namespaces;
	struct cgroup_entry cgroup_entry;
	struct oci_mounts mounts; /* the root, then the rest */
	int root;                 /* in the child: the container's root, once it is mounted */
	int init_root;            /* for an exec into a container with no mount namespace */

	pid_t pid; /* as the runtime sees it */
	int pidfd;
	int channel;
	int console; /* the terminal's master, if the runtime itself relays it */
	struct LIST(struct launch_watch) watches;
};

struct launch launch_new(struct container *container, struct oci_process *process,
			 const struct process_options *options);

/* For a feature: has `on_readable` called whenever *fd is readable. A detached launch never calls it. */
void launch_watch(struct launch *launch, const int *fd, int (*on_readable)(struct launch *launch));

/* Checks the options, limits the process's capabilities as the config says, and prepares its seccomp filter. */
int launch_prepare(struct launch *launch);

/* Serves the requests of a child that was told to proceed, until it is ready. */
int launch_set_up(struct launch *launch);

/* Gives the caller the pid file and the pidfd that it asked for. */
int launch_announce(const struct launch *launch);

/* Tells a ready child to start, and returns once it has executed the workload. */
int launch_start(struct launch *launch);

/* Kills and reaps the child of a failed launch. The recorded failure and errno are kept. */
void launch_abort(struct launch *launch);
