#include "cli/command.h"
#include "policy/load/values.h"

struct options {
	const char *file;
	struct oci_resources limits;
	struct oci_intel_rdt rdt;
};

static int parse_size(const char *text, void *member)
{
	struct setting size = { .text = text };

	if (streq(text, "-1") || streq(text, "0"))
		return flag_opt_i64(text, member);
	if (value_size(&size) < 0)
		return -1;
	*(opt_i64 *)member = (opt_i64){ (int64_t)size.number, true };
	return 0;
}

static const struct flag flags[] = {
	FLAG(options, file, "resources", 'r', "FILE", "read the limits from FILE, or from standard input for -"),
	FLAG_AS(parse_size, options, limits.memory.limit, "memory", 0, "SIZE", "the most memory, such as 512M"),
	FLAG_AS(parse_size, options, limits.memory.reservation, "memory-reservation", 0, "SIZE",
		"memory that it keeps when the host runs short"),
	FLAG_AS(parse_size, options, limits.memory.swap, "memory-swap", 0, "SIZE", "the most memory and swap together"),
	FLAG(options, limits.cpu.shares, "cpu-share", 0, "N", "its weight beside other containers; 1024 is even"),
	FLAG(options, limits.cpu.period, "cpu-period", 0, "USEC", "the period that the quota is for"),
	FLAG(options, limits.cpu.quota, "cpu-quota", 0, "USEC", "the most CPU time in each period"),
	FLAG(options, limits.cpu.burst, "cpu-burst", 0, "USEC", "unused quota that it may save up"),
	FLAG(options, limits.cpu.realtime_period, "cpu-rt-period", 0, "USEC", "the period for real-time scheduling"),
	FLAG(options, limits.cpu.realtime_runtime, "cpu-rt-runtime", 0, "USEC",
	     "the most real-time CPU in each of those"),
	FLAG(options, limits.cpu.idle, "cpu-idle", 0, "0|1", "with 1, run only when nothing else wants to"),
	FLAG(options, limits.cpu.cpus, "cpuset-cpus", 0, "LIST", "the CPUs to use, such as 0-3,7"),
	FLAG(options, limits.cpu.mems, "cpuset-mems", 0, "LIST", "the memory nodes to use"),
	FLAG(options, limits.pids.limit, "pids-limit", 0, "N", "the most processes and threads"),
	FLAG(options, limits.block_io.weight, "blkio-weight", 0, "N", "its weight for block I/O, from 10 to 1000"),
	FLAG(options, rdt.l3_cache_schema, "l3-cache-schema", 0, "SCHEMA", "its share of the L3 cache (Intel RDT)"),
	FLAG(options, rdt.mem_bw_schema, "mem-bw-schema", 0, "SCHEMA", "its memory bandwidth (Intel RDT)"),
};

static int update_rdt(struct container *container, struct oci_intel_rdt *rdt)
{
	if (!rdt->l3_cache_schema && !rdt->mem_bw_schema)
		return 0;

	const struct oci_config *config = container_config(container);
	if (!config)
		return -1;
	if (!config->linux.intel_rdt)
		return fail("the container has no Intel RDT group; create it with linux.intelRdt");
	rdt->clos_id = config->linux.intel_rdt->clos_id;
	return rdt_create(rdt, container->id);
}

static int update(struct call *call, struct container *container)
{
	struct options *options = call->options;

	/* Only the members that the file names are written, so the flags still apply to the rest. */
	if (options->file && flag_read_json(&oci_resources_type, options->file, &options->limits) < 0)
		return -1;
	if (container_update(container, &options->limits) < 0)
		return -1;
	return update_rdt(container, &options->rdt);
}

const struct subcommand update_command = {
	.name = "update",
	COMMAND_TAKES_ID,
	.summary = "change a container's resource limits",
	.details = "Changes the limits that are given, and leaves the others. -1 lifts a limit. A file has the "
		   "form of linux.resources in config.json, and wins over a flag for the same limit:\n"
		   "  {\"memory\": {\"limit\": 536870912}, \"pids\": {\"limit\": 100}}",
	COMMAND_FLAGS(options, flags),
	.run_on = update,
};
