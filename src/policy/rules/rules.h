/*
 * A rule makes a config obey one part of a policy, or refuses it, and gives an account of what it changed.
 * A new one is a file rule_NAME.c, a line here and a row in rules.c.
 */
#pragma once

#include "libocispec/config.h"
#include "policy/changes.h"
#include "policy/host/engine.h"
#include "policy/host/exposure.h"
#include "policy/settings.h"

/* How a refusal ends. Its argument is the KEY=VALUE that would permit the thing. */
#define REMEDY "permit it with the key %s, or use the runtime agent-runc-oci"

struct plan {
	struct oci_config *config;
	const struct policy *policy;
	struct sensitive *sensitive;
	struct policy_changes *changes;

	/* The jail answers for the root and the binds that it put in the config. An engine does not. */
	bool jail;

	/* Where the sandbox sees the project, if it has one. It is bound there unless it is already. */
	const char *project_destination;
	bool project_is_workdir;

	bool reviewed;    /* the project is to get a layer */
	const char *home; /* the place of the home's own mount, if it has one */

	struct strings sockets; /* that the guards' search came across */

	/* Only under an engine. */
	const char *id; /* NULL if no container is being made */
	const char *bundle;
	struct engine_binds binds;
};

/* Runs every rule. The config has a process. */
int rules_apply(struct plan *plan);

int rule_privileged(struct plan *plan);
int rule_namespaces(struct plan *plan);
int rule_disks(struct plan *plan);
int rule_binds(struct plan *plan);
int rule_file_systems(struct plan *plan);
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
int rule_agent_setup(struct plan *plan);
int rule_capabilities(struct plan *plan);
int rule_set_id_bits(struct plan *plan);
int rule_syscalls(struct plan *plan);
int rule_limits(struct plan *plan);
int rule_mount_points(struct plan *plan);
int rule_audit(struct plan *plan);

/* Whether the key `permit` names it. */
bool plan_permits(const struct plan *plan, const char *what);

/* Who the process's user is on the host. */
int plan_host_user(const struct plan *plan, uint32_t *uid, uint32_t *gid);

/* kept_path in the store that this front door uses. */
const char *plan_kept_path(const struct plan *plan, const char *kind);

/* Gives the process a variable, in place of any of that name. An exec gets it too. */
void plan_set_variable(struct plan *plan, const char *name, const char *value);

/* After rule_network and every bind. Returns whether it was added, which an optional one may not be. */
struct secret;
int plan_add_secret(struct plan *plan, const struct secret *secret, const char *layer);
