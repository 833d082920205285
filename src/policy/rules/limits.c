/* Limits on memory, processor time, processes and duration. Where the engine has its own, the lower one holds. */
#include <inttypes.h>

#include "cgroup/ceilings.h"
#include "policy/rules/rules.h"

/* A default is no ceiling. */
static uint64_t ceiling_of(const struct setting *limit)
{
	return limit->text ? limit->number : 0;
}

static void limit_memory(struct plan *plan, struct oci_resources *resources)
{
	const struct setting *most = &plan->policy->memory;

	if (ceiling_on_memory(resources, ceiling_of(most)))
		changes_add(plan->changes, "memory", most->layer, "at most %s of memory", most->text);
}

static void limit_cpus(struct plan *plan, struct oci_cpu *cpu)
{
	const struct setting *most = &plan->policy->cpus;

	if (ceiling_on_cpus(cpu, ceiling_of(most)))
		changes_add(plan->changes, "cpus", most->layer, "at most %s processors' time", most->text);
}

static void limit_pids(struct plan *plan, struct oci_pids *pids)
{
	const struct setting *most = &plan->policy->pids;

	/* A limit that somebody asked for needs a cgroup. The default does without. */
	if (most->text) {
		if (ceiling_on_pids(pids, most->number))
			changes_add(plan->changes, "pids", most->layer, "at most %s processes", most->text);
	} else if (pids->limit.value <= 0) {
		pids->limit = (opt_i64){ 0 };
		plan->config->sandbox.default_pids = (opt_i64){ .value = (int64_t)most->number, .set = true };
		changes_add(plan->changes, "pids", most->layer, "at most %" PRIu64 " processes, if there is a cgroup",
			    most->number);
	}
}

static void limit_time(struct plan *plan)
{
	const struct setting *most = &plan->policy->timeout;

	if (!most->number)
		return;
	plan->config->sandbox.timeout = (opt_u64){ most->number, true };
	changes_add(plan->changes, "timeout", most->layer, "everything is stopped after %s", most->text);
}

int rule_limits(struct plan *plan)
{
	struct oci_resources *resources = &plan->config->linux.resources;
	struct oci_ceilings *ceilings = &plan->config->sandbox.ceilings;
	const struct policy *policy = plan->policy;

	limit_memory(plan, resources);
	limit_cpus(plan, &resources->cpu);
	limit_pids(plan, &resources->pids);
	limit_time(plan);
	*ceilings = (struct oci_ceilings){ ceiling_of(&policy->memory), ceiling_of(&policy->cpus),
					   ceiling_of(&policy->pids) };
	return ceilings_check_unified(ceilings, resources->unified);
}
