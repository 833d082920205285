/* Holding an engine's limits under a policy's, at the start and at each update. A ceiling of 0 is none. */
#pragma once

#include "libocispec/config.h"

#define UNIFIED_SWAP "memory.swap.max"

/* Each returns whether it lowered the limit. One that is absent counts as unlimited. */
bool ceiling_on_memory(struct oci_resources *resources, uint64_t bytes);
bool ceiling_on_cpus(struct oci_cpu *cpu, uint64_t millicpus);
bool ceiling_on_pids(struct oci_pids *pids, uint64_t count);

/* Refuses the entries of `unified` that would win over a ceiling. */
int ceilings_check_unified(const struct oci_ceilings *ceilings, struct json_map unified);

/* For an update: lowers only the limits that it names, and warns of each. */
int ceilings_hold(const struct oci_ceilings *ceilings, struct oci_resources *update);
