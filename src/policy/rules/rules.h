/*
 * A rule makes a config obey one part of a policy, or refuses it, and lists what it changed. Rules read the policy, and
 * never change it. A new rule is a function rule_NAME, a line here and a row in rules.c.
 */
#pragma once

#include "libocispec/config.h"
#include "policy/changes.h"
#include "policy/host/engine.h"
#include "policy/host/exposure.h"
#include "policy/settings.h"

/* The end of a message that refuses something. Its argument is the KEY=VALUE that would permit the thing. */
#define REMEDY "permit it with the key %s, or use the runtime agent-runc-oci"

struct plan {
	struct oci_config *config;
	const struct policy *policy;
	struct sensitive *sensitive;
	struct policy_changes *changes;

	/* A jail has chosen the root and the binds in its config itself, so the rules need not check those. */
	bool jail;

	/* Every public host is allowed, so that the run can tell which it needs. */
	bool learns;

	/* With isolation=vm the config is that of QEMU's jail, and the keys that size the guest do not apply to it. */
	bool runs_qemu;

	/* What the process may keep: the key `capabilities`, and in a jail what its root file system needs. */
	struct settings capabilities;

	/* Where the sandbox sees the project, if it has one. It is bound there unless it is already. */
	const char *project_destination;
	bool project_is_workdir;

	bool reviewed;        /* every change to the project is held */
	const char *no_view;  /* why there can be no project view on this host, or NULL */
	bool applies_at_exit; /* for want of a view, the project is reviewed, and ordinary changes are applied */
	bool explains;        /* the plan is only shown, so it may take the time to list every guarded file */
	const char *home;     /* the place of the home's own mount, if it has one */

	struct strings sockets; /* the host's sockets in a project that has no view */

	/* Only under an engine. */
	const char *id; /* NULL if no container is being made */
	const char *bundle;
	struct engine_binds binds;
	struct json_map home_files; /* see load/handover.h */
};

/* Runs every rule. The config has a process. */
int rules_apply(struct plan *plan);

int rule_privileged(struct plan *plan);
int rule_groups(struct plan *plan);
int rule_namespaces(struct plan *plan);
int rule_disks(struct plan *plan);
int rule_binds(struct plan *plan);
int rule_file_systems(struct plan *plan);
int rule_project_access(struct plan *plan);
int rule_name(struct plan *plan);
int rule_volumes(struct plan *plan);
int rule_root(struct plan *plan);
int rule_project(struct plan *plan);
int rule_paths(struct plan *plan);
int rule_environment(struct plan *plan);
int rule_scratch(struct plan *plan);
int rule_guards(struct plan *plan);
int rule_kept(struct plan *plan);
int rule_agent_state(struct plan *plan);
int rule_kernel_files(struct plan *plan);
int rule_network(struct plan *plan);
int rule_secrets(struct plan *plan);
int rule_mcp(struct plan *plan);
int rule_git(struct plan *plan);
int rule_agent_setup(struct plan *plan);
int rule_capabilities(struct plan *plan);
int rule_set_id_bits(struct plan *plan);
int rule_syscalls(struct plan *plan);
int rule_limits(struct plan *plan);
int rule_info(struct plan *plan);
int rule_mount_points(struct plan *plan);
int rule_audit(struct plan *plan);

/* Refuses a path that would expose something sensitive, unless `ro` or `rw` lists it with enough access. */
int plan_check_exposure(struct plan *plan, const struct host_path *path, bool writable);

/* For a bind of the project, which has no view: lets the process's user stand for the project's owner. */
int plan_map_owner(struct plan *plan, struct oci_mount *mount);

/* Whether the key `permit` lists `what`. */
bool plan_permits(const struct plan *plan, const char *what);

/* Whether the secret `variable`, which `layer` names, gives way to a login of the preset's agent. Reports it if so. */
bool plan_prefers_login(struct plan *plan, const char *variable, const char *layer);

/* Maps the process's user and group to their ids on the host. */
int plan_host_user(const struct plan *plan, uint32_t *uid, uint32_t *gid);

/* The state directory for `kind`: the user's for a jail, and the engine's for a container. */
const char *plan_kept_path(const struct plan *plan, const char *kind);

/* Gives the process a variable, in place of any of that name. An exec gets it too. */
void plan_set_variable(struct plan *plan, const char *name, const char *value);

/*
 * Gives a secret a route through the gateway. Call it after rule_network, once every bind is in the config. Returns 1
 * if the route was added, 0 if an optional secret was left out, or -1.
 */
struct secret;
int plan_add_secret(struct plan *plan, const struct secret *secret, const char *layer);
