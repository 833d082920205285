/* A container's life cycle. This is all that commands need to know of it. */
#pragma once

#include <sys/types.h>

#include "cgroup/cgroup.h"
#include "libocispec/config.h"
#include "libocispec/record.h"
#include "libocispec/state.h"
#include "linux/rdt.h"

enum container_status {
	CONTAINER_CREATING,
	CONTAINER_CREATED,
	CONTAINER_RUNNING,
	CONTAINER_PAUSED,
	CONTAINER_STOPPED,
};

/* What is stored of a container. */
struct container_record {
	uint32_t format;
	int32_t pid;
	uint64_t start_time; /* of that process, which tells it from a later one with its pid */
	const char *bundle, *rootfs, *created;
	struct json_map annotations;
	uint64_t network; /* the inode of its network namespace, if that is a closed one */
	struct cgroup cgroup;
	struct rdt rdt;
	opt_u64 covered_mount; /* with no mount namespace: the mount that the root was bound over */
	bool no_keyring;
};

struct container {
	const char *id;
	const char *root; /* the directory of all containers' states */
	int dir;          /* this one's */
	struct container_record record;
	struct oci_config *config; /* as it was launched; see container_config */
	opt_i32 exit_code;         /* known only to a run that waited for it */
	bool never_spawned;        /* the launch failed before it had created a process */
};

/* How a new process meets its caller, be it a container's first or an exec. */
struct process_options {
	const char *console_socket, *pidfd_socket, *pid_file;
	int preserve_fds;      /* how many descriptors after standard error it inherits */
	int passed_fd;         /* one more, under its own number, or 0 */
	unsigned kept_streams; /* a bit for each standard stream that a terminal does not replace */
	bool detach;
};

/* Where the writes to an x-watched mount went. The descriptor outlives the container. */
struct watched_mount {
	const char *destination;
	int written;
};
struct watched_mounts LIST(struct watched_mount);

struct create_options {
	const char *root, *id;
	const char *bundle; /* absolute; relative paths in the config start here */
	enum cgroup_driver cgroup_driver;
	bool no_pivot, no_new_keyring;
	bool keep;                      /* a run leaves the stopped container behind */
	struct watched_mounts *watched; /* is filled in, unless NULL */
	struct process_options process;
};

struct exec_options {
	struct strings cgroups;
	bool ignore_paused;
	struct process_options process;
};

/* Where states are kept when no --root is given. */
const char *container_default_root(void);

/*
 * Executes this program again from a sealed copy, unless it already is one, so that no container ever
 * sees the installed file (CVE-2019-5736). Call it first in every command that enters a container.
 */
int container_seal_self(char **argv);

/* The part of our file that the kernel loads. Symbols and debugging data come after it. */
size_t container_loaded_size(void);

/* `config` has been through the policy. A failure leaves nothing behind. */
int container_create(struct oci_config *config, const struct create_options *options);

/* Creates and starts. Unless detached it waits, deletes, and returns the workload's exit code. */
int container_run(struct oci_config *config, const struct create_options *options);

/* For callers that tell the causes apart. Any result but RECORD_LOADED has a message, and leaves nothing open. */
enum record_result container_find(struct container *container, const char *root, const char *id);

/* The same, for callers that need the container. */
int container_open(struct container *container, const char *root, const char *id);
void container_close(struct container *container);

/* The ids under `root`, sorted. */
int container_list(const char *root, struct strings *ids);

/* Reads the launched config on first use. */
struct oci_config *container_config(struct container *container);

enum container_status container_status(const struct container *container);
struct oci_state container_state(const struct container *container);

int container_start(struct container *container);
int container_kill(struct container *container, int signal, bool all);
int container_pause(struct container *container, bool paused);
int container_update(struct container *container, const struct oci_resources *resources);

/* Unless detached it waits, and returns the process's exit code. The sandbox's limits on processes apply. */
int container_exec(struct container *container, struct oci_process *process, const struct exec_options *options);

/* With `force` it kills a live container, clears away a half-made one, and accepts a missing one. */
int container_delete(const char *root, const char *id, bool force);
