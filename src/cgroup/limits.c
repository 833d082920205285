/* Engines send 0 for most values that they leave unset, and -1 lifts a limit. */
#include <math.h>
#include <sys/sysinfo.h>

#include "cgroup/private.h"

struct translation {
	const struct oci_resources *resources;
	bool v2;
	struct settings settings;
};

static struct setting *set(struct translation *t, const char *file, const char *value)
{
	list_push(&t->settings, (struct setting){ .file = file, .value = value });
	return &t->settings.items[t->settings.count - 1];
}

static const char *decimal(uint64_t number)
{
	return arena_printf("%" PRIu64, number);
}

static const char *amount(const struct translation *t, int64_t number)
{
	if (number < 0)
		return t->v2 ? "max" : "-1";
	return decimal((uint64_t)number);
}

static int not_on_v2(const char *field)
{
	return fail("linux.resources.%s does not exist on cgroup v2; leave it out", field);
}

/* Limits that are one number in one file. All are 64 bits wide, and opt_u64 is laid out as opt_i64. */
static const struct scalar {
	const char *field;
	size_t offset;
	const char *v1, *v2;
	bool zero_counts;
} scalars[] = {
#define AT(member) offsetof(struct oci_resources, member)
	{ "memory.limit", AT(memory.limit), "memory.limit_in_bytes", "memory.max", false },
	{ "memory.reservation", AT(memory.reservation), "memory.soft_limit_in_bytes", "memory.low", false },
	{ "memory.kernel", AT(memory.kernel), "memory.kmem.limit_in_bytes", NULL, false },
	{ "memory.kernelTCP", AT(memory.kernel_tcp), "memory.kmem.tcp.limit_in_bytes", NULL, false },
	{ "cpu.burst", AT(cpu.burst), "cpu.cfs_burst_us", "cpu.max.burst", true },
	{ "cpu.idle", AT(cpu.idle), "cpu.idle", "cpu.idle", true },
	{ "cpu.realtimePeriod", AT(cpu.realtime_period), "cpu.rt_period_us", NULL, false },
	{ "cpu.realtimeRuntime", AT(cpu.realtime_runtime), "cpu.rt_runtime_us", NULL, false },
#undef AT
};

static int translate_scalars(struct translation *t)
{
	array_each (scalar, scalars) {
		const char *file = t->v2 ? scalar->v2 : scalar->v1;
		opt_i64 number;

		memcpy(&number, (const char *)t->resources + scalar->offset, sizeof(number));
		if (!number.set || (number.value == 0 && !scalar->zero_counts))
			continue;
		if (number.value < -1)
			return fail("linux.resources.%s is out of range; -1 means no limit", scalar->field);
		if (file)
			set(t, file, amount(t, number.value))->optional = number.value <= 0;
		else if (number.value > 0)
			return not_on_v2(scalar->field);
	}
	return 0;
}

static bool host_has_swap(void)
{
	struct sysinfo host;

	return sysinfo(&host) < 0 || host.totalswap > 0;
}

/* The spec and v1 count memory and swap together, v2 counts swap alone. 0 means no swap. */
static int translate_swap(struct translation *t)
{
	const struct oci_memory *memory = &t->resources->memory;
	int64_t limit = memory->limit.value, total = memory->swap.set ? memory->swap.value : -1;

	if (!memory->swap.set && limit != -1)
		return 0;
	if (total < -1 || (total > 0 && (limit <= 0 || total < limit)))
		return fail("linux.resources.memory.swap counts memory too, so it needs a memory.limit that is "
			    "no larger");

	struct setting *setting;
	if (t->v2)
		setting = set(t, "memory.swap.max", amount(t, total > 0 ? total - limit : total));
	else if (total == 0 && limit <= 0)
		setting = set(t, "memory.swappiness", "0");
	else
		setting = set(t, "memory.memsw.limit_in_bytes", amount(t, total ? total : limit));
	setting->optional = total < 0 || !host_has_swap();
	return 0;
}

static int translate_memory_switches(struct translation *t)
{
	const struct oci_memory *memory = &t->resources->memory;
	bool swappiness = memory->swappiness.set && memory->swappiness.value != UINT64_MAX;

	if (t->v2 && swappiness)
		return not_on_v2("memory.swappiness");
	if (t->v2 && memory->disable_oom_killer.value)
		return not_on_v2("memory.disableOOMKiller");

	if (swappiness)
		set(t, "memory.swappiness", decimal(memory->swappiness.value));
	if (memory->disable_oom_killer.value)
		set(t, "memory.oom_control", "1");
	return 0;
}

uint64_t limits_cpu_weight(uint64_t shares)
{
	if (shares <= 2)
		return 1;
	if (shares >= 262144)
		return 10000;

	/* This is the parabola through (1, 0), (10, 2) and (18, 4), on logarithmic scales. */
	double bits = log2((double)shares);
	return (uint64_t)ceil(pow(10, (bits - 1) * (bits + 126) / 612));
}

static int translate_cpu(struct translation *t)
{
	const struct oci_cpu *cpu = &t->resources->cpu;
	uint64_t shares = cpu->shares.value, period = cpu->period.value;
	int64_t quota = cpu->quota.value;

	/* An idle cgroup has no weight. */
	if (shares && cpu->idle.value != 1)
		set(t, t->v2 ? "cpu.weight" : "cpu.shares", decimal(t->v2 ? limits_cpu_weight(shares) : shares));

	if (t->v2 && period)
		set(t, "cpu.max", arena_printf("%s %" PRIu64, amount(t, quota ? quota : -1), period));
	else if (period)
		set(t, "cpu.cfs_period_us", decimal(period));
	if (quota && !(t->v2 && period))
		set(t, t->v2 ? "cpu.max" : "cpu.cfs_quota_us", amount(t, quota));

	if (!text_empty(cpu->cpus))
		set(t, "cpuset.cpus", cpu->cpus);
	if (!text_empty(cpu->mems))
		set(t, "cpuset.mems", cpu->mems);
	return 0;
}

static int translate_pids(struct translation *t)
{
	int64_t limit = t->resources->pids.limit.value;

	if (limit)
		set(t, "pids.max", limit < 0 ? "max" : decimal((uint64_t)limit))->optional = limit < 0;
	return 0;
}

static const char *for_disk(int64_t major, int64_t minor)
{
	return arena_printf("%" PRId64 ":%" PRId64 " ", major, minor);
}

/* `disk` is "" for the default weight. Which file exists depends on the kernel's I/O schedulers. */
static int set_io_weight(struct translation *t, const char *disk, opt_u16 weight, opt_u16 leaf_weight)
{
	const char *suffix = *disk ? "_device" : "";

	if (leaf_weight.value && t->v2)
		return not_on_v2("blockIO.leafWeight");
	if (leaf_weight.value)
		set(t, arena_printf("blkio.leaf_weight%s", suffix), arena_printf("%s%u", disk, leaf_weight.value));
	if (!weight.value)
		return 0;

	const char *value = arena_printf("%s%u", disk, weight.value);
	struct setting *setting = set(t, t->v2 ? "io.bfq.weight" : arena_printf("blkio.bfq.weight%s", suffix), value);

	/* io.weight runs from 1 to 10000, where the others run from 10 to 1000. */
	int scaled = weight.value < 10 ? 1 : 1 + (weight.value - 10) * 9999 / 990;
	setting->other_file = t->v2 ? "io.weight" : arena_printf("blkio.weight%s", suffix);
	setting->other_value = t->v2 ? arena_printf("%s%d", disk, scaled) : value;
	return 0;
}

static int translate_io(struct translation *t)
{
	const struct oci_block_io *io = &t->resources->block_io;
	const struct {
		struct oci_throttles list;
		const char *v1_file, *v2_key;
	} throttles[] = {
		{ io->throttle_read_bps, "blkio.throttle.read_bps_device", "rbps=" },
		{ io->throttle_write_bps, "blkio.throttle.write_bps_device", "wbps=" },
		{ io->throttle_read_iops, "blkio.throttle.read_iops_device", "riops=" },
		{ io->throttle_write_iops, "blkio.throttle.write_iops_device", "wiops=" },
	};

	if (set_io_weight(t, "", io->weight, io->leaf_weight) < 0)
		return -1;
	list_each (disk, io->weight_device)
		if (set_io_weight(t, for_disk(disk->major, disk->minor), disk->weight, disk->leaf_weight) < 0)
			return -1;

	array_each (kind, throttles)
		list_each (disk, kind->list)
			set(t, t->v2 ? "io.max" : kind->v1_file,
			    arena_printf("%s%s%s", for_disk(disk->major, disk->minor), t->v2 ? kind->v2_key : "",
					 t->v2 && !disk->rate ? "max" : decimal(disk->rate)));
	return 0;
}

static int translate_hugepages(struct translation *t)
{
	const char *name = t->v2 ? "max" : "limit_in_bytes";

	list_each (pages, t->resources->hugepage_limits) {
		const char *size = pages->page_size;

		if (text_empty(size) || size[strspn(size, "0123456789KMGB")])
			return fail("linux.resources.hugepageLimits needs a pageSize such as 2MB");
		set(t, arena_printf("hugetlb.%s.%s", size, name), decimal(pages->limit));
		set(t, arena_printf("hugetlb.%s.rsvd.%s", size, name), decimal(pages->limit))->optional = true;
	}
	return 0;
}

static bool is_one_word(const char *text)
{
	return !text_empty(text) && !strpbrk(text, " \t\n/");
}

static int translate_network(struct translation *t)
{
	const struct oci_network *network = &t->resources->network;

	if (t->v2 && (network->class_id.value || network->priorities.count))
		return not_on_v2("network");

	if (network->class_id.value)
		set(t, "net_cls.classid", decimal(network->class_id.value));
	list_each (link, network->priorities) {
		if (!is_one_word(link->name))
			return fail("linux.resources.network.priorities needs the name of an interface");
		set(t, "net_prio.ifpriomap", arena_printf("%s %u", link->name, link->priority));
	}
	return 0;
}

static int translate_rdma(struct translation *t)
{
	list_each (rdma, t->resources->rdma) {
		if (!is_one_word(rdma->device))
			return fail("linux.resources.rdma needs the name of a device");
		if (rdma->hca_handles.set)
			set(t, "rdma.max", arena_printf("%s hca_handle=%u", rdma->device, rdma->hca_handles.value));
		if (rdma->hca_objects.set)
			set(t, "rdma.max", arena_printf("%s hca_object=%u", rdma->device, rdma->hca_objects.value));
	}
	return 0;
}

static int translate_unified(struct translation *t)
{
	/* These files are not limits: writing them would pull in the host's processes, or stop the container's start.
	 */
	struct strings actions = strings_of("cgroup.procs", "cgroup.threads", "cgroup.kill", "cgroup.freeze");

	list_each (pair, t->resources->unified) {
		if (!t->v2)
			return fail("linux.resources.unified needs cgroup v2, and this host has v1");
		if (!is_one_word(pair->key) || !strchr(pair->key, '.') || *pair->key == '.' ||
		    strings_contain(actions, pair->key))
			return fail("linux.resources.unified: \"%s\" is not the name of a limit", pair->key);

		/* The kernel takes one line at a time. */
		struct strings lines = strings_split(pair->value ? pair->value : "", "\n");
		list_each (line, lines)
			set(t, pair->key, *line);
		if (lines.count == 0)
			set(t, pair->key, "\n");
	}
	return 0;
}

int limits_translate(const struct oci_resources *resources, enum cgroup_version version, struct settings *settings)
{
	/* `unified` comes last, so that it overrides the other limits. */
	static int (*const steps[])(struct translation *) = {
		translate_cpu,  translate_scalars, translate_swap,      translate_memory_switches,
		translate_pids, translate_io,      translate_hugepages, translate_network,
		translate_rdma, translate_unified,
	};
	struct translation translation = { .resources = resources, .v2 = version == CGROUP_V2 };

	array_each (step, steps)
		if ((*step)(&translation) < 0)
			return -1;
	*settings = translation.settings;
	return 0;
}

int limits_of_config(const struct oci_config *config, struct settings *settings)
{
	struct oci_resources resources = config->linux.resources;
	opt_i64 *pids = &resources.pids.limit, fallback = config->sandbox.limits.default_pids;

	/* From version 1.3 of the spec 0 is a limit, which leaves room for the first process alone. */
	if (pids->set && pids->value == 0 && config->oci_version && strverscmp(config->oci_version, "1.3") >= 0)
		pids->value = 1;

	if (limits_translate(&resources, cgroup_is_unified() ? CGROUP_V2 : CGROUP_V1, settings) < 0)
		return -1;
	if (fallback.value > 0 && pids->value == 0 && !json_map_get(resources.unified, "pids.max"))
		list_push(settings, (struct setting){ .file = "pids.max",
						      .value = decimal((uint64_t)fallback.value),
						      .optional = true });
	return 0;
}
