#include "cgroup/ceilings.h"

#include "util/parse/quantity.h"

enum {
	DEFAULT_CPU_PERIOD = 100000 /* microseconds */
};

/* Engines write "no limit" as 0 or -1. */
static bool lower(opt_i64 *limit, uint64_t most)
{
	if (!most || (limit->value > 0 && (uint64_t)limit->value <= most))
		return false;
	*limit = (opt_i64){ .value = (int64_t)most, .set = true };
	return true;
}

/* On cgroup v2, Kubernetes sets every container's swap through `unified`. That figure counts swap alone. */
static bool lower_unified_swap(struct json_map unified, uint64_t most)
{
	bool lowered = false;
	double asked;

	list_each (pair, unified) {
		if (!streq(pair->key, UNIFIED_SWAP))
			continue;

		bool fits = pair->value && quantity_parse(pair->value, quantity_bytes, &asked) && asked <= (double)most;
		pair->value = arena_printf("%" PRIu64, fits ? (uint64_t)asked : most);
		lowered |= !fits;
	}
	return lowered;
}

bool ceiling_on_memory(struct oci_resources *resources, uint64_t bytes)
{
	struct oci_memory *memory = &resources->memory;

	if (!bytes)
		return false;

	bool lowered = lower(&memory->limit, bytes);
	if (lowered && memory->reservation.value > memory->limit.value)
		memory->reservation = memory->limit;

	/* Swap is capped too, or a process could go on growing there. The spec's swap figure includes memory. */
	if (!memory->swap.value)
		memory->swap = memory->limit;
	lowered |= lower(&memory->swap, bytes);
	lowered |= lower_unified_swap(resources->unified, bytes - (uint64_t)memory->limit.value);
	return lowered;
}

bool ceiling_on_cpus(struct oci_cpu *cpu, uint64_t millicpus)
{
	uint64_t period = cpu->period.value ? cpu->period.value : DEFAULT_CPU_PERIOD;

	/* The quota is rounded up, because 0 would mean no ceiling. */
	if (!lower(&cpu->quota, (millicpus * period + MILLICPUS_PER_CPU - 1) / MILLICPUS_PER_CPU))
		return false;
	cpu->period = (opt_u64){ .value = period, .set = true };
	return true;
}

bool ceiling_on_pids(struct oci_pids *pids, uint64_t count)
{
	return lower(&pids->limit, count);
}

int ceilings_check_unified(const struct oci_ceilings *ceilings, struct json_map unified)
{
	const struct {
		uint64_t ceiling;
		const char *file, *key;
	} conflicts[] = {
		{ ceilings->memory, "memory.max", "memory" },
		{ ceilings->millicpus, "cpu.max", "cpus" },
		{ ceilings->pids, "pids.max", "pids" },
	};

	array_each (conflict, conflicts)
		if (conflict->ceiling && json_map_get(unified, conflict->file))
			return fail("linux.resources.unified: %s would override the policy's %s; use the engine's own "
				    "option for that limit",
				    conflict->file, conflict->key);
	return 0;
}

int ceilings_cap_update(const struct oci_ceilings *ceilings, struct oci_resources *update)
{
	if (update->memory.limit.value && ceiling_on_memory(update, ceilings->memory))
		warning("the policy's limit on memory is lower than this update's, and still applies");
	if (update->cpu.quota.value && ceiling_on_cpus(&update->cpu, ceilings->millicpus))
		warning("the policy's limit on cpus is lower than this update's, and still applies");
	if (update->pids.limit.value && ceiling_on_pids(&update->pids, ceilings->pids))
		warning("the policy's limit on pids is lower than this update's, and still applies");
	return ceilings_check_unified(ceilings, update->unified);
}
