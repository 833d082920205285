#include "policy/rules/rules.h"

#include "linux/id_map.h"
#include "policy/host/kept.h"
#include "util/arena.h"
#include "util/text.h"

static const struct rule {
	int (*apply)(struct plan *plan);
	bool engines_only;
} rules[] = {
	/* These check what the engine asked for. Only the last moves a mount, which makes plan->binds[].mount stale. */
	{ rule_privileged, true },
	{ rule_groups, true },
	{ rule_namespaces, true },
	{ rule_disks, true },
	{ rule_binds, true },
	{ rule_file_systems, true },
	{ rule_project_access, false },
	{ rule_name, false },
	{ rule_volumes, true },

	/* These add mounts. Scratch space fills the gaps that are left, after `env` has had its say on HOME. */
	{ rule_root, true },
	{ rule_project, false },
	{ rule_paths, false },
	{ rule_environment, false },
	{ rule_scratch, false },
	{ rule_guards, false },
	{ rule_kept, false },
	{ rule_agent_state, false },

	/* These restrict the processes. */
	{ rule_kernel_files, false },
	{ rule_network, false },
	{ rule_secrets, false },
	{ rule_mcp, false },
	{ rule_git, false },
	{ rule_agent_setup, false },
	{ rule_set_id_bits, false },
	{ rule_capabilities, false },
	{ rule_syscalls, false },
	{ rule_limits, false },

	/* These come last, since they look at what all the others have done. */
	{ rule_info, false },
	{ rule_mount_points, true },
	{ rule_audit, false },
};

int rules_apply(struct plan *plan)
{
	plan->config->sandbox.profile = plan->policy->profile;

	array_each (rule, rules)
		if (!(plan->jail && rule->engines_only) && rule->apply(plan) < 0)
			return -1;
	return 0;
}

bool plan_permits(const struct plan *plan, const char *what)
{
	return settings_find(plan->policy->permit, what);
}

int plan_host_user(const struct plan *plan, uint32_t *uid, uint32_t *gid)
{
	const struct oci_linux *linux = &plan->config->linux;
	const struct oci_user *user = &plan->config->process->user;

	if (!id_map_to_host(linux->uid_mappings, user->uid, uid) ||
	    !id_map_to_host(linux->gid_mappings, user->gid, gid))
		return fail(
			"the container's user %u:%u is missing from its id maps; choose another user, or map that one",
			user->uid, user->gid);
	return 0;
}

const char *plan_kept_path(const struct plan *plan, const char *kind)
{
	return kept_path(plan->jail ? KEPT_USER : KEPT_ENGINE, kind);
}

void plan_set_variable(struct plan *plan, const char *name, const char *value)
{
	struct strings *env = &plan->config->process->env;
	const char *prefix = arena_printf("%s=", name), *variable = arena_printf("%s%s", prefix, value);
	const char *old = strings_value(*env, name);

	list_push(&plan->config->sandbox.exec.replaced_env, old ? arena_printf("%s%s", prefix, old) : name);
	list_each (entry, *env)
		if (text_after(*entry, prefix))
			*entry = variable;
	if (!old)
		list_push(env, variable);
}
