/*
 * The jail: a sandbox made from the host itself, with no image. Planning one describes this host as an OCI config and
 * sends that through the policy's rules, and changes nothing. Running one hands the finished config to the launcher.
 *
 * The command inside is hostile, and so is whatever an earlier run left in the project or another writable path. So the
 * jail's root starts empty and shows only chosen parts of the host, and no link, PATH entry or settings file that a
 * sandbox could have written decides what is shown.
 */
#pragma once

#include "container/container.h"
#include "policy/changes.h"
#include "policy/host/exposure.h"
#include "policy/settings.h"

enum {
	JAIL_EXIT_FAILURE = 125
};

struct jail_request {
	struct strings command; /* empty for the user's shell */
	const char *profile;
	struct json_map flags; /* policy keys, in order */
	const char *state_root;
	enum cgroup_driver cgroup_driver;
	const char *image; /* NULL for a jail that is made from the host */
	bool dry_run;      /* the plan is only shown */
	bool mcp_server;   /* the command is an MCP server of another sandbox */
	bool detached;     /* the jail runs on a terminal holder's terminal */
	bool in_worktree;  /* other jails may run beside this one, with the same policy */
	bool learns;       /* every public host is allowed, and those that were used are printed at the end */
};

struct jail {
	struct jail_request request;

	const struct policy *policy;
	struct sensitive sensitive;
	const char *directory; /* the caller's working directory; this and the next three hold real paths */
	const char *project;
	const char *home;
	struct strings writable;              /* the project, and what `rw` lists */
	const char *home_as_named;            /* as in $HOME, with its links */
	struct LIST(struct host_path) listed; /* the paths that `ro` and `rw` list */

	struct oci_config config;
	struct policy_changes changes;
	struct settings capabilities; /* that the process may keep */
	unsigned kept_streams;        /* a bit for each standard stream that is no terminal */
	bool changeable_system;       /* the system's directories are overlays that can be written */
	const char *caches;           /* the directory of the project's caches, or NULL if none are kept */
	struct vm *vm;                /* NULL unless isolation=vm */
};

/* Resolves the policy, and finds the project and the home. */
int jail_resolve(struct jail *jail, const struct jail_request *request);

/*
 * The project of a command that is given none: the top of the working tree that holds the real path `directory`, or
 * else `directory`. Sets *untrusted_top to a top that was passed over because a jail may have made it, or to NULL.
 */
const char *jail_default_project(const char *directory, struct sensitive *sensitive, const char **untrusted_top);

/*
 * The path of the worktree for the branch `name` of the current directory's repository. With `may_change`, it is made
 * if need be, and gets the repository's trust.
 */
const char *jail_worktree(const char *name, const char *state_root, bool may_change);

/* Records the directories that a resolved jail is about to be able to write, for jail_default_project. */
int jail_record_writable(const struct jail *jail);

/* The caller's directory if that is in the project, else the project. */
const char *jail_working_directory(const struct jail *jail);

/* Makes the whole config of a resolved jail. A dry run prints this config, and a run uses it unchanged. */
int jail_plan(struct jail *jail);

/* Runs a planned jail to its end, and returns the command's exit code. */
int jail_run(struct jail *jail);

/* If a sandbox with the resolved jail's name is running, runs the command in that, and returns its exit code. */
int jail_join(struct jail *jail, bool *joined);

/* Signals the jail that the process `runtime` runs, if there is one. That process then deletes the jail. */
void jail_signal(const char *state_root, pid_t runtime, int signal);

/* The process that runs the jail with this container id, or 0 if the id is not a jail's. */
pid_t jail_runtime_pid(const char *id);

/* Removes what killed jails have left in the state root. */
void jail_clear_stale(const char *state_root);

/* The command line with which Podman or Docker runs a resolved jail's command in its image. */
int jail_image_command(struct jail *jail, struct strings *command);
