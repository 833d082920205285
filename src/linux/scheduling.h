/* How the kernel runs this process and its children: processors, memory nodes, priorities and personality. */
#pragma once

#include "libocispec/config.h"

/* process.scheduler and ioPriority, and linux.memoryPolicy and personality. */
int scheduling_check(const struct oci_config *config, const struct oci_process *process);
int scheduling_apply(const struct oci_config *config, const struct oci_process *process);

/* `cpus` is a list such as "0-3,7". NULL or "" changes nothing. */
int scheduling_set_cpus(const char *cpus);

/* Forgets the caller's own affinity, so that the cgroup alone decides. */
void scheduling_use_any_cpu(void);

/* For the features command. */
struct strings memory_policy_mode_names(void);
struct strings memory_policy_flag_names(void);
