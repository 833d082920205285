/* A ceiling is the policy's limit, which caps the engine's at the start and at each update. 0 means no ceiling. */
#pragma once

#include "libocispec/config.h"

#define UNIFIED_SWAP "memory.swap.max"

/* Each function returns whether it lowered the limit. An absent limit counts as unlimited. */
bool ceiling_on_memory(struct oci_resources *resources, uint64_t bytes);
bool ceiling_on_cpus(struct oci_cpu *cpu, uint64_t millicpus);
bool ceiling_on_pids(struct oci_pids *pids, uint64_t count);

/* Refuses the entries of `unified` that would override a ceiling. */
int ceilings_check_unified(const struct oci_ceilings *ceilings, struct json_map unified);

/* Lowers only the limits that the update names, with a warning for each. */
int ceilings_cap_update(const struct oci_ceilings *ceilings, struct oci_resources *update);
