/* Limits on memory, processor time, processes and duration. Where the engine has its own, the lower one
 * holds. */
#include <inttypes.h>

#include "policy/rules.h"

enum {
	DEFAULT_CPU_PERIOD = 100000 /* microseconds */
};

/* Engines write "no limit" as 0 or -1. */
static bool lower(opt_i64 *limit, uint64_t most)
{
	if (limit->set && limit->value > 0 && (uint64_t)limit->value <= most)
		return false;
	*limit = (opt_i64){ .value = (int64_t)most, .set = true };
	return true;
}

static void limit_memory(struct plan *plan, struct oci_memory *memory)
{
	const struct setting *most = &plan->policy->memory;

	if (!most->text || !lower(&memory->limit, most->number))
		return;
	if (memory->reservation.value > memory->limit.value)
		memory->reservation = memory->limit;

	/* Else a hog would move on into swap. The engine's figure counts memory too. */
	memory->swap = memory->limit;
	changes_add(plan->changes, "memory", most->layer, "at most %s of memory", most->text);
}

static void limit_cpus(struct plan *plan, struct oci_cpu *cpu)
{
	const struct setting *most = &plan->policy->cpus;
	uint64_t period = cpu->period.value ? cpu->period.value : DEFAULT_CPU_PERIOD;

	if (!most->text || !lower(&cpu->quota, most->number * period / MILLICPUS_PER_CPU))
		return;
	cpu->period = (opt_u64){ .value = period, .set = true };
	changes_add(plan->changes, "cpus", most->layer, "at most %s processors' time", most->text);
}

static void limit_pids(struct plan *plan, struct oci_pids *pids)
{
	const struct setting *most = &plan->policy->pids;

	/* A limit that somebody asked for needs a cgroup. The default does without. */
	if (most->text) {
		if (lower(&pids->limit, most->number))
			changes_add(plan->changes, "pids", most->layer, "at most %s processes", most->text);
	} else if (pids->limit.value <= 0) {
		pids->limit = (opt_i64){ 0 };
		plan->config->sandbox.default_pids = (opt_i64){ .value = (int64_t)most->number, .set = true };
		changes_add(plan->changes, "pids", most->layer,
			    "at most %" PRIu64 " processes, if there is a cgroup", most->number);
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

	limit_memory(plan, &resources->memory);
	limit_cpus(plan, &resources->cpu);
	limit_pids(plan, &resources->pids);
	limit_time(plan);
	plan->config->sandbox.watch_limits = plan->policy->memory.text || plan->policy->pids.text;
	return 0;
}
