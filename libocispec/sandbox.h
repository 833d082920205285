/*
 * "agentRunc", our one addition to config.json: the policy's decisions that the spec has no field for. Only the policy
 * writes it, and whatever a bundle has under that key is dropped. The members are grouped by who reads them. The JSON
 * keys are not, since a running container's saved config must load in the next version too.
 */
#pragma once

#include "libocispec/agent.h"
#include "libocispec/gateway.h"
#include "libocispec/guards.h"
#include "libocispec/info.h"
#include "libocispec/json.h"

/* Paths in the container's own root. Everything else is closed. */
struct oci_landlock {
	struct strings read_only, writable;
	struct strings sockets;    /* where other processes' sockets may be reached; its own always may */
	bool own_abstract_sockets; /* for a container in the host's network namespace */
};

/* One thing that the policy changed, in words. */
struct oci_change {
	const char *key, *layer, *what;
};
struct oci_changes LIST(struct oci_change);

struct oci_audit {
	const char *directory;      /* where the logs are, or NULL for no log */
	struct oci_changes changes; /* for the log's start line; not part of the JSON */
};

/* An overlay's upper directory that outlives the run. It gets this mode and owner. */
struct oci_layer {
	const char *covered; /* the host's directory, or "~" for the home */
	uint32_t mode, uid, gid;
};

/* A sandbox that outlives its run. Paths are the host's. */
struct oci_kept {
	const char *directory; /* where it is stored, or NULL if nothing is kept */
	bool automatic;        /* the user did not name it, so it is removed once it holds no changes */
	const char *project;
	struct LIST(struct oci_layer) layers;
	bool found_running;   /* set, and never stored, by a launch that fails because the sandbox is running */
	struct strings terms; /* a jail's profile and flags, as KEY=VALUE */

	/* For review and for held changes: the covered trees, and the policy's globs. */
	struct strings trees, mask, unmask, protect, unprotect;
	struct strings protected; /* only in records of 0.1.0: the sorted paths that its guards found */

	bool overlay;         /* the kernel's overlay writes the trees' layers, and not the project view */
	bool applies_at_exit; /* stands in for write mode: the ordinary changes are applied when the run ends */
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

struct oci_limits {
	opt_i64 default_pids; /* applies wherever there is a cgroup and linux.resources sets no limit */
	struct oci_ceilings ceilings;
	opt_u64 timeout; /* seconds */
};

/* How the container's processes relate to the command that starts them. */
struct oci_launch {
	bool init;                    /* process 1 is our own small init, and the workload is its child */
	bool shell_exit_codes;        /* a command that cannot be executed exits with 126 or 127, in an exec too */
	bool dies_with_runtime;       /* the kernel kills the container if a runtime in the foreground dies */
	bool locked_until_started;    /* the lock is held until the workload executes, so that a join can wait */
	bool ignores_service_manager; /* the runtime's LISTEN_FDS and NOTIFY_SOCKET are not for the container */
};

/* The seccomp deny list, which applies on top of linux.seccomp. */
struct oci_syscall_settings {
	bool deny_list;
	bool nested;             /* it permits user namespaces */
	bool setgid_directories; /* it lets chmod set the setgid bit, which tools pass on in such a directory */
};

/* What the policy changed in the first process, so that an exec gets the same. */
struct oci_exec_environment {
	struct strings replaced_env; /* for each variable that it set, the engine's NAME=VALUE, or only NAME */
	const char *replaced_cwd;    /* the engine's working directory, if the policy moved that */
	struct strings emptied_env;  /* variables that may hold a key, and so are empty in every process */
};

/* See src/sandbox/engine_user.h. */
struct oci_engine_user {
	const char *directory; /* the user's state directory, or NULL if there is no such user */
	uint32_t uid, gid;
};

struct oci_git_remote {
	const char *name;
	const char *shown;       /* its URL, without any login */
	struct strings branches; /* patterns of those that may change */
	const char *fetch_url, *push_url;
};

struct oci_git_signer {
	const char *program; /* or NULL if nothing is signed */
	const char *key;
	bool is_ssh;
};

/* Pushing and signing. Much of this may hold a login, so none is part of the JSON, and only a launch can use it. */
struct oci_git {
	const char *directory;     /* a private one on the host, or NULL if the feature is off */
	struct strings env;        /* for the host's programs */
	struct json_map transport; /* git's settings for reaching a server */
	struct LIST(struct oci_git_remote) remotes;
	struct oci_git_signer signer;
};

struct oci_sandbox {
	uint32_t format; /* set only in a saved config; version 0.1.0 left it out */
	const char *profile;

	/* The launcher applies these itself. */
	bool confine; /* every process, an exec too, gets no_new_privs and at most `capabilities` */
	struct strings capabilities;
	struct oci_syscall_settings syscalls;
	struct oci_landlock *landlock;
	struct oci_launch launch;

	/* The project feature. */
	struct oci_guards guards;
	struct oci_kept kept;
	struct LIST(struct oci_kept) held; /* for each project, the store of its held changes */
	bool masks_host_files; /* linux.maskedPaths cover files that the host may replace, so the masks are renewed */

	/* The gateway feature. */
	bool firewall; /* rules in the network namespace let nothing out */
	struct oci_gateway *gateway;

	/* The other features of src/sandbox. */
	struct oci_agent agent; /* agent state and MCP */
	struct oci_git git;
	struct oci_limits limits;
	struct oci_exec_environment exec;
	struct oci_engine_user engine_user;
	struct oci_audit audit;
	struct oci_info info;
	struct strings notices;       /* lines for the first process's standard error */
	struct strings shown_on_host; /* scratch space that is also mounted in the root as the host sees it */
	const char *mirror; /* a directory that shows the finished root again, without the kernel's file systems */
};

extern const struct json_type oci_sandbox_type;

enum {
	OCI_SANDBOX_FORMAT = 2
};

/* Fills in the settings that a config saved by an earlier version only implied. */
void oci_sandbox_upgrade(struct oci_sandbox *sandbox);
