#include "linux/scheduling.h"

#include <linux/ioprio.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/personality.h>
#include <sys/syscall.h>

static const struct name policies[] = {
	NAME(SCHED_OTHER), NAME(SCHED_FIFO), NAME(SCHED_RR),       NAME(SCHED_BATCH),
	NAME(SCHED_ISO),   NAME(SCHED_IDLE), NAME(SCHED_DEADLINE), { 0 },
};

/* The values are written out, since linux/sched.h clashes with the C library's sched.h. */
static const struct name policy_flags[] = {
	{ "SCHED_FLAG_RESET_ON_FORK", 0x01 },  { "SCHED_FLAG_RECLAIM", 0x02 },
	{ "SCHED_FLAG_DL_OVERRUN", 0x04 },     { "SCHED_FLAG_KEEP_POLICY", 0x08 },
	{ "SCHED_FLAG_KEEP_PARAMS", 0x10 },    { "SCHED_FLAG_UTIL_CLAMP_MIN", 0x20 },
	{ "SCHED_FLAG_UTIL_CLAMP_MAX", 0x40 }, { 0 },
};

static const struct name io_classes[] = {
	NAME(IOPRIO_CLASS_RT),
	NAME(IOPRIO_CLASS_BE),
	NAME(IOPRIO_CLASS_IDLE),
	{ 0 },
};

const struct name memory_policy_modes[] = {
	NAME(MPOL_DEFAULT),
	NAME(MPOL_BIND),
	NAME(MPOL_INTERLEAVE),
	NAME(MPOL_PREFERRED),
	NAME(MPOL_LOCAL),
	{ "MPOL_PREFERRED_MANY", 5 },
	{ "MPOL_WEIGHTED_INTERLEAVE", 6 },
	{ 0 },
};

const struct name memory_policy_flags[] = {
	NAME(MPOL_F_NUMA_BALANCING),
	NAME(MPOL_F_RELATIVE_NODES),
	NAME(MPOL_F_STATIC_NODES),
	{ 0 },
};

static const struct name domains[] = { { "LINUX", PER_LINUX }, { "LINUX32", PER_LINUX32 }, { 0 } };

/* This has the layout of the kernel's struct sched_attr. */
struct scheduler {
	uint32_t size, policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t runtime, deadline, period;
	uint32_t utilization_min, utilization_max;
};

/* The config's values, converted for the kernel. A config is valid if they can be converted. */
struct settings {
	struct scheduler scheduler;
	int io_priority, memory_mode, domain;
	cpu_set_t memory_nodes;
};

static int parse_set(const char *field, const char *text, cpu_set_t *set)
{
	struct strings ranges = strings_split(text ? text : "", ", ");

	CPU_ZERO(set);
	list_each (range, ranges) {
		char *last_text = arena_strdup(*range);
		const char *first_text = strsep(&last_text, "-");
		uint64_t first, last;

		if (!text_to_number(first_text, CPU_SETSIZE - 1, &first) ||
		    !text_to_number(last_text ? last_text : first_text, CPU_SETSIZE - 1, &last) || last < first)
			return fail("%s: \"%s\" is not a list such as 0-3,7 of numbers below %d", field, text,
				    CPU_SETSIZE);
		for (; first <= last; first++)
			CPU_SET(first, set);
	}
	return 0;
}

static int parse_scheduler(const struct oci_scheduler *asked, struct scheduler *scheduler)
{
	int policy, flags;

	if (names_find(policies, "process.scheduler.policy", asked->policy, &policy) < 0 ||
	    names_find_flags(policy_flags, "process.scheduler.flags", asked->flags, &flags) < 0)
		return -1;
	if (asked->nice < -20 || asked->nice > 19)
		return fail("process.scheduler.nice: %d is not from -20 to 19", asked->nice);

	*scheduler = (struct scheduler){
		.size = sizeof(*scheduler),
		.policy = (uint32_t)policy,
		.flags = (uint64_t)flags,
		.nice = asked->nice,
		.priority = (uint32_t)asked->priority,
		.runtime = asked->runtime,
		.deadline = asked->deadline,
		.period = asked->period,
	};
	return 0;
}

static int parse_io_priority(const struct oci_io_priority *asked, int *priority)
{
	int class;

	if (names_find(io_classes, "process.ioPriority.class", asked->class, &class) < 0)
		return -1;
	if (asked->priority < 0 || asked->priority > 7)
		return fail("process.ioPriority.priority: %d is not from 0 to 7", asked->priority);
	*priority = class << IOPRIO_CLASS_SHIFT | asked->priority;
	return 0;
}

static int parse_memory_policy(const struct oci_memory_policy *asked, struct settings *settings)
{
	int flags;

	if (names_find(memory_policy_modes, "linux.memoryPolicy.mode", asked->mode, &settings->memory_mode) < 0 ||
	    names_find_flags(memory_policy_flags, "linux.memoryPolicy.flags", asked->flags, &flags) < 0)
		return -1;
	settings->memory_mode |= flags;
	return parse_set("linux.memoryPolicy.nodes", asked->nodes, &settings->memory_nodes);
}

static int parse_personality(const struct oci_personality *asked, int *domain)
{
	if (asked->flags.count)
		return fail("linux.personality.flags: must be empty, since the spec defines no flags");
	return names_find(domains, "linux.personality.domain", asked->domain, domain);
}

static int parse(const struct oci_linux *linux, const struct oci_process *process, struct settings *settings)
{
	if ((process->scheduler && parse_scheduler(process->scheduler, &settings->scheduler) < 0) ||
	    (process->io_priority && parse_io_priority(process->io_priority, &settings->io_priority) < 0) ||
	    (linux->memory_policy && parse_memory_policy(linux->memory_policy, settings) < 0) ||
	    (linux->personality && parse_personality(linux->personality, &settings->domain) < 0))
		return -1;
	return 0;
}

int scheduling_check(const struct oci_config *config, const struct oci_process *process)
{
	return parse(&config->linux, process, &(struct settings){ 0 });
}

int scheduling_apply(const struct oci_config *config, const struct oci_process *process)
{
	struct settings settings = { 0 };

	if (parse(&config->linux, process, &settings) < 0)
		return -1;

	if (process->scheduler && syscall(SYS_sched_setattr, 0, &settings.scheduler, 0) < 0)
		return fail_errno("set process.scheduler");
	if (process->io_priority && syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, settings.io_priority) < 0)
		return fail_errno("set process.ioPriority");
	if (config->linux.memory_policy &&
	    syscall(SYS_set_mempolicy, settings.memory_mode, &settings.memory_nodes, CPU_SETSIZE) < 0)
		return fail_errno("set linux.memoryPolicy");
	if (config->linux.personality && personality((unsigned long)settings.domain) < 0)
		return fail_errno("set linux.personality");
	return 0;
}

int scheduling_set_cpus(const char *cpus)
{
	cpu_set_t set;

	if (text_empty(cpus))
		return 0;
	if (parse_set("process.execCPUAffinity", cpus, &set) < 0)
		return -1;
	if (sched_setaffinity(0, sizeof(set), &set) < 0)
		return fail_errno("set the CPU affinity to %s", cpus);
	return 0;
}

void scheduling_use_any_cpu(void)
{
	cpu_set_t all;

	memset(&all, 0xff, sizeof(all));
	sched_setaffinity(0, sizeof(all), &all);
}
