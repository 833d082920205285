/* How the kernel runs this process and its children: processors, memory nodes, priorities and personality. */
#pragma once

#include "libocispec/config.h"
#include "util/parse/names.h"

/* These check and apply process.scheduler, process.ioPriority, linux.memoryPolicy and linux.personality. */
int scheduling_check(const struct oci_config *config, const struct oci_process *process);
int scheduling_apply(const struct oci_config *config, const struct oci_process *process);

/* Sets the CPU affinity. `cpus` is a list such as "0-3,7". NULL or "" changes nothing. */
int scheduling_set_cpus(const char *cpus);

/* Clears the CPU affinity inherited from the runtime's caller, so that only the cgroup limits the CPUs. */
void scheduling_use_any_cpu(void);

/* The names that linux.memoryPolicy may use. */
extern const struct name memory_policy_modes[], memory_policy_flags[];
