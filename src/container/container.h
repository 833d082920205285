/*
 * The OCI life cycle of a container: create, start, exec, kill, pause, update and delete. Commands need only this
 * header. What makes a container a sandbox is added from outside, through the hooks in feature.h.
 *
 * There is no daemon. Each command reads the container's state directory (store.h), and everything that a start will
 * make is recorded there first, so `delete --force` can clean up after a command that was killed at any point.
 *
 * The image and the workload are hostile. A process on its way in has more privilege than they do, so it runs from a
 * sealed copy of this program, is not dumpable, and closes the host's descriptors before the workload can run.
 */
#pragma once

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

/* What is stored about a container between commands. */
struct container_record {
	uint32_t format;
	int32_t pid;
	uint64_t start_time; /* of that process, to tell it from a later process with the same pid */
	const char *bundle, *rootfs, *created;
	struct json_map annotations;
	uint64_t network; /* the inode of its network namespace, if a feature has recorded it */
	struct cgroup cgroup;
	struct rdt rdt;
	opt_u64 covered_mount; /* with no mount namespace: the mount that the root was bound over */
	bool no_keyring;
};

struct container {
	const char *id;
	const char *root; /* the state root, which holds every container's state directory */
	int dir;          /* this container's state directory */
	struct container_record record;
	struct oci_config *config; /* as it was launched; see container_config */
	opt_i32 exit_code;         /* known only to a run that waited for it */
	bool never_spawned;        /* the launch failed before it had created a process */
};

/* How a new process is connected to the caller, whether it is a container's first process or an exec. */
struct process_options {
	const char *console_socket, *pidfd_socket, *pid_file;
	int preserve_fds;      /* how many descriptors after standard error it inherits */
	int passed_fd;         /* one more descriptor, which keeps its number, or 0 */
	unsigned kept_streams; /* a bit for each standard stream that a terminal does not replace */
	bool detach;
};

/* The directory that received the writes to an x-watched mount. The descriptor outlives the container. */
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

/* The state root to use when no --root is given. */
const char *container_default_root(void);

/*
 * Executes this program again from a sealed copy, unless it already is one, so that no container ever
 * sees the installed file (CVE-2019-5736). Call it first in every command that enters a container.
 */
int container_seal_self(char **argv);

/* The size of the part of our executable that the kernel loads. Symbols and debugging data follow that part. */
size_t container_loaded_size(void);

/* The policy must have been applied to `config`. A failure leaves nothing behind. */
int container_create(struct oci_config *config, const struct create_options *options);

enum {
	CONTAINER_DENIED = -2 /* a failure of container_run: the kernel did not permit one of its steps */
};

/* Creates and starts a container. Unless detached, it then waits, deletes it, and returns the exit code. */
int container_run(struct oci_config *config, const struct create_options *options);

/* For callers that tell the causes apart. Any result but RECORD_LOADED has a message, and leaves nothing open. */
enum record_result container_find(struct container *container, const char *root, const char *id);

/* The same, for callers that need the container. */
int container_open(struct container *container, const char *root, const char *id);
void container_close(struct container *container);

/* The ids of the containers under `root`, sorted. */
int container_list(const char *root, struct strings *ids);

/* Returns the config that the container was launched with, reading it on first use, or NULL. */
struct oci_config *container_config(struct container *container);

enum container_status container_status(const struct container *container);
struct oci_state container_state(const struct container *container);

int container_start(struct container *container);
int container_kill(struct container *container, int signal, bool all);
int container_pause(struct container *container, bool paused);
int container_update(struct container *container, const struct oci_resources *resources);

/* Runs another process under the container's limits. Unless detached, it waits and returns the exit code. */
int container_exec(struct container *container, struct oci_process *process, const struct exec_options *options);

/* With `force`, this kills a live container, removes a half-made one, and succeeds for a missing one. */
int container_delete(const char *root, const char *id, bool force);
