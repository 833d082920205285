/* A capability is kept only if both the policy and the engine grant it. */
#include "policy/rules/rules.h"
#include "util/arena.h"

/* Each of these capabilities can bypass the firewall or remove it. */
static const char *const beyond_firewall[] = { "CAP_NET_RAW", "CAP_NET_ADMIN", "CAP_SYS_ADMIN", "CAP_SYS_MODULE" };

static void keep_only(struct strings *set, struct settings wanted, struct strings bounding)
{
	struct strings kept = { 0 };

	list_each (name, *set)
		if (settings_find(wanted, *name) && strings_contain(bounding, *name))
			list_push(&kept, *name);
	*set = kept;
}

int rule_capabilities(struct plan *plan)
{
	const struct policy *policy = plan->policy;
	struct oci_config *config = plan->config;
	struct oci_process *process = config->process;

	if (!process->capabilities)
		process->capabilities = arena_new(struct oci_capabilities);

	struct oci_capabilities *all = process->capabilities;
	struct strings *sets[] = { &all->bounding, &all->effective, &all->inheritable, &all->permitted, &all->ambient };
	array_each (set, sets)
		keep_only(*set, plan->capabilities, all->bounding);

	array_each (name, beyond_firewall)
		if (policy->network.number == NETWORK_NONE && strings_contain(all->bounding, *name))
			return fail("refusing to keep %s, which would get past the closed network; remove it from "
				    "capabilities, " REMEDY,
				    *name, "network=open");

	process->no_new_privileges = true;
	config->sandbox.confine = true;
	config->sandbox.capabilities = all->bounding;

	changes_add(plan->changes, "capabilities", policy->layer,
		    "capabilities are dropped and no_new_privs is set, for exec too");
	list_each (name, all->bounding)
		changes_add(plan->changes, "capabilities", settings_find(plan->capabilities, *name)->layer,
			    "%s is kept", *name);
	return 0;
}
