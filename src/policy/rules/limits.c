/* Limits on memory, processor time, processes and duration. Where the engine has its own, the lower one holds. */
#include <inttypes.h>
#include <linux/oom.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "cgroup/ceilings.h"
#include "policy/rules/rules.h"

/* A limit that no layer has set is 0, which means that the engine may choose any value. */
static uint64_t ceiling_of(const struct setting *limit)
{
	return limit->text ? limit->number : 0;
}

static void limit_memory(struct plan *plan, const struct setting *most, struct oci_resources *resources)
{
	if (ceiling_on_memory(resources, ceiling_of(most)))
		changes_add(plan->changes, "memory", most->layer, "at most %s of memory", most->text);
}

static void limit_cpus(struct plan *plan, const struct setting *most, struct oci_cpu *cpu)
{
	if (ceiling_on_cpus(cpu, ceiling_of(most)))
		changes_add(plan->changes, "cpus", most->layer, "at most %s processors' time", most->text);
}

static void limit_pids(struct plan *plan, const struct setting *most, struct oci_pids *pids)
{
	/* A limit that a layer has set makes the start fail without a cgroup. The default limit does not. */
	if (most->text) {
		if (ceiling_on_pids(pids, most->number))
			changes_add(plan->changes, "pids", most->layer, "at most %s processes", most->text);
	} else if (pids->limit.value <= 0) {
		pids->limit = (opt_i64){ 0 };
		plan->config->sandbox.limits.default_pids = (opt_i64){ .value = (int64_t)most->number, .set = true };
		changes_add(plan->changes, "pids", most->layer, "at most %" PRIu64 " processes, if there is a cgroup",
			    most->number);
	}
}

/*
 * A jail has no cgroup by default, so RLIMIT_NPROC stands in. From Linux 5.14 that limit counts only the processes in
 * the jail's own user namespace. Before, it would count all of the user's, and it never applies to root.
 */
static void limit_pids_without_cgroup(struct plan *plan, const struct setting *most)
{
	struct utsname kernel;
	struct rlimit own;

	if (most->text || !plan->config->linux.uid_mappings.count || uname(&kernel) < 0 ||
	    strverscmp(kernel.release, "5.14") < 0 || getrlimit(RLIMIT_NPROC, &own) < 0)
		return;

	struct oci_rlimit limit = { .type = "RLIMIT_NPROC",
				    .soft = MIN(own.rlim_cur, most->number),
				    .hard = MIN(own.rlim_max, most->number) };
	list_push(&plan->config->process->rlimits, limit);
	changes_add(plan->changes, "pids", most->layer, "RLIMIT_NPROC is %" PRIu64, limit.soft);
}

static void limit_time(struct plan *plan)
{
	const struct setting *most = &plan->policy->timeout;

	if (!most->number)
		return;
	plan->config->sandbox.limits.timeout = (opt_u64){ most->number, true };
	changes_add(plan->changes, "timeout", most->layer, "everything is stopped after %s", most->text);
}

int rule_limits(struct plan *plan)
{
	struct oci_resources *resources = &plan->config->linux.resources;
	struct oci_ceilings *ceilings = &plan->config->sandbox.limits.ceilings;
	struct setting memory = plan->policy->memory, cpus = plan->policy->cpus, pids = plan->policy->pids;

	/* A guest's own size enforces these limits, so QEMU needs a cgroup only for a fraction of a processor. */
	if (plan->runs_qemu) {
		memory.text = NULL;
		pids.text = NULL;
		if (cpus.number % MILLICPUS_PER_CPU == 0)
			cpus.text = NULL;
	}

	limit_memory(plan, &memory, resources);
	limit_cpus(plan, &cpus, &resources->cpu);
	limit_pids(plan, &pids, &resources->pids);
	limit_time(plan);
	if (plan->jail && !plan->runs_qemu)
		limit_pids_without_cgroup(plan, &pids);

	/* When the host runs out of memory, the kernel kills the jail's largest process before any other. */
	if (plan->jail)
		plan->config->process->oom_score_adj = (opt_i32){ OOM_SCORE_ADJ_MAX, true };
	*ceilings = (struct oci_ceilings){ ceiling_of(&memory), ceiling_of(&cpus), ceiling_of(&pids) };
	return ceilings_check_unified(ceilings, resources->unified);
}
