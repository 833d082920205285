/*
 * "agentRunc", our one addition to config.json: what a policy asks of the launcher that the spec has
 * no field for. Only the policy step writes it; whatever a bundle brings under that key is dropped.
 */
#pragma once

#include "libocispec/agent.h"
#include "libocispec/gateway.h"
#include "libocispec/guards.h"
#include "libocispec/json.h"

/* Paths in the container's own root. Everything else is closed. */
struct oci_landlock {
	struct strings read_only, writable;
	struct strings sockets;    /* where those of other processes may be reached; its own always may */
	bool own_abstract_sockets; /* for a container in the host's network namespace */
};

/* One thing that the policy changed, in words. */
struct oci_change {
	const char *key, *layer, *what;
};
struct oci_changes LIST(struct oci_change);

struct oci_audit {
	const char *directory;      /* of the logs, or NULL for no log */
	struct oci_changes changes; /* for the first line; not part of the JSON */
};

/* A writable layer that outlives the run. Its top directory gets this mode and owner. */
struct oci_layer {
	const char *covered; /* the host's directory, or "~" for the home */
	uint32_t mode, uid, gid;
};

/* What the guards' walk has seen of the reviewed trees. See guard/survey.h. */
struct oci_outset {
	struct bytes directories, paths;
	struct strings git_dirs;
};

/* A sandbox that outlives its run. Paths are the host's. */
struct oci_kept {
	const char *directory; /* where it is stored, or NULL if nothing is kept */
	bool automatic;        /* we chose its name, so it goes once it holds no changes */
	const char *project;
	struct LIST(struct oci_layer) layers;
	struct strings terms; /* a jail's profile and flags, as KEY=VALUE */

	/* For review: the covered trees, the policy's globs, and the sorted paths that the guards found. */
	struct strings trees, protect, unprotect, protected;

	struct oci_outset outset; /* for the start only, and not in the JSON */
};

extern const struct json_type oci_kept_type;

enum {
	MILLICPUS_PER_CPU = 1000
};

/* The limits that the policy has set, which no update may lift. 0 for none. */
struct oci_ceilings {
	uint64_t memory, millicpus, pids;
};

/*
 * A mount of this type binds the entry `source` of the container's state directory. That directory is named after
 * the container's id, which a plan does not know. A feature creates the entry before the mounts are made.
 */
#define MOUNT_TYPE_STATE "state"

struct oci_sandbox {
	uint32_t format; /* set in a saved config only; version 0.1.0 left it out */
	const char *profile;

	/* Every process, an exec too, gets no_new_privs and at most `capabilities`. */
	bool confine;
	struct strings capabilities;

	/* Lines for the first process's standard error. Engines show nobody what `create` prints or logs. */
	struct strings notices;

	/* What the engine had, NAME=VALUE or only NAME, for each variable that the policy set. */
	struct strings replaced_env;
	const char *replaced_cwd; /* and its working directory, if the policy moved that */

	/* Variables that may hold a key, and so are empty in every process. */
	struct strings emptied_env;

	/* The seccomp deny list applies on top of linux.seccomp. With `nested`, it permits user namespaces. */
	bool deny_list;
	bool nested;

	/* The deny list lets chmod set the setgid bit, which tools pass on when they work in such a directory. */
	bool setgid_directories;

	/* The limit on processes wherever there is a cgroup and linux.resources sets none. */
	opt_i64 default_pids;
	struct oci_ceilings ceilings;

	opt_u64 timeout; /* seconds */

	/* Rules in the network namespace that let nothing out. */
	bool firewall;
	struct oci_gateway *gateway;

	struct oci_agent agent;

	struct oci_landlock *landlock;

	/* A directory that shows the finished root again, but for the kernel's files. A guest is given it. */
	const char *mirror;

	/* Process 1 is our own small init, and the workload is its child. */
	bool init;

	/* A command that cannot be executed fails as in a shell, with exit code 126 or 127, in an exec too. */
	bool shell_exit_codes;

	/* The kernel kills the container if a runtime that waits in the foreground dies. */
	bool dies_with_runtime;

	/* The container stays locked until its workload is executing, so that a join can wait for that. */
	bool locked_until_started;

	/* LISTEN_FDS and NOTIFY_SOCKET in the runtime's environment are not meant for the container. */
	bool ignores_service_manager;

	/* linux.maskedPaths cover files of the host, which may replace them, so their masks are renewed. */
	bool masks_host_files;

	struct oci_guards guards;
	struct oci_kept kept;
	struct oci_audit audit;
};

extern const struct json_type oci_sandbox_type;

enum {
	OCI_SANDBOX_FORMAT = 2
};

/* Fills in the settings that a config saved by an earlier version only implied. */
void oci_sandbox_upgrade(struct oci_sandbox *sandbox);
