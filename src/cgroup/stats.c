#include "cgroup/stats.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "cgroup/private.h"
#include "libocispec/table.h"

enum {
	MICROSECOND = 1000,
	TICK = 10000000, /* USER_HZ is 100 */
};

/* Where one number of struct cgroup_stats comes from: all of `file`, or its line `key`, multiplied by `unit`. */
struct source {
	size_t offset;
	const char *file, *key;
	uint64_t unit;
};

#define AT(member) offsetof(struct cgroup_stats, member)

static const struct source v2_sources[] = {
	{ AT(cpu.usage.total), "cpu.stat", "usage_usec", MICROSECOND },
	{ AT(cpu.usage.kernel), "cpu.stat", "system_usec", MICROSECOND },
	{ AT(cpu.usage.user), "cpu.stat", "user_usec", MICROSECOND },
	{ AT(cpu.throttling.periods), "cpu.stat", "nr_periods", 1 },
	{ AT(cpu.throttling.throttled_periods), "cpu.stat", "nr_throttled", 1 },
	{ AT(cpu.throttling.throttled_time), "cpu.stat", "throttled_usec", MICROSECOND },
	{ AT(memory.cache), "memory.stat", "file", 1 },
	{ AT(memory.usage.limit), "memory.max", NULL, 1 },
	{ AT(memory.usage.usage), "memory.current", NULL, 1 },
	{ AT(memory.usage.max), "memory.peak", NULL, 1 },
	{ AT(memory.usage.failcnt), "memory.events", "max", 1 },
	{ AT(memory.swap.limit), "memory.swap.max", NULL, 1 },
	{ AT(memory.swap.usage), "memory.swap.current", NULL, 1 },
};

static const struct source v1_sources[] = {
	{ AT(cpu.usage.total), "cpuacct.usage", NULL, 1 },
	{ AT(cpu.usage.kernel), "cpuacct.stat", "system", TICK },
	{ AT(cpu.usage.user), "cpuacct.stat", "user", TICK },
	{ AT(cpu.throttling.periods), "cpu.stat", "nr_periods", 1 },
	{ AT(cpu.throttling.throttled_periods), "cpu.stat", "nr_throttled", 1 },
	{ AT(cpu.throttling.throttled_time), "cpu.stat", "throttled_time", 1 },
	{ AT(memory.cache), "memory.stat", "total_cache", 1 },
};

static uint64_t number(const struct cgroup *cgroup, const char *file, const char *key)
{
	return control_number(control_get(cgroup, file), key);
}

static struct strings pieces(const struct cgroup *cgroup, const char *file, const char *separators)
{
	const char *text = control_get(cgroup, file);

	return strings_split(text ? text : "", separators);
}

static void read_source(const struct cgroup *cgroup, const struct source *source, struct cgroup_stats *stats)
{
	uint64_t value = number(cgroup, source->file, source->key) * source->unit;

	memcpy((char *)stats + source->offset, &value, sizeof(value));
}

static double decimal_of(struct strings words, const char *name)
{
	const char *text = strings_value(words, name);

	return text ? strtod(text, NULL) : 0;
}

/* The file has the line "some avg10=0.00 avg60=0.00 avg300=0.00 total=0", and a similar one for "full". */
static struct stats_pressure *read_pressure(const struct cgroup *cgroup, const char *file)
{
	struct strings lines = pieces(cgroup, file, "\n");
	struct stats_pressure *pressure = lines.count ? arena_new(struct stats_pressure) : NULL;

	list_each (line, lines) {
		struct strings words = strings_split(*line, " ");
		struct stats_stall *stall = text_after(*line, "some") ? &pressure->some : &pressure->full;

		*stall = (struct stats_stall){
			decimal_of(words, "avg10"),
			decimal_of(words, "avg60"),
			decimal_of(words, "avg300"),
			control_number(strings_value(words, "total"), NULL),
		};
	}
	return pressure;
}

static void add_transfer(struct stats_transfers *transfers, const char *disk, const char *op, const char *value)
{
	const char *colon = strchr(disk, ':');

	if (colon && value)
		list_push(transfers,
			  (struct stats_transfer){ control_number(disk, NULL), control_number(colon + 1, NULL), op,
						   control_number(value, NULL) });
}

/* Each line of the file is "MAJOR:MINOR OP VALUE". */
static struct stats_transfers read_transfers_v1(const struct cgroup *cgroup, const char *file)
{
	struct strings lines = pieces(cgroup, file, "\n");
	struct stats_transfers transfers = { 0 };

	list_each (line, lines) {
		struct strings words = strings_split(*line, " ");

		if (words.count == 3)
			add_transfer(&transfers, *line, words.items[1], words.items[2]);
	}
	return transfers;
}

/* Each line of io.stat is "MAJOR:MINOR KEY=VALUE...". */
static void read_io_v2(const struct cgroup *cgroup, struct stats_io *io)
{
	struct strings lines = pieces(cgroup, "io.stat", "\n");

	list_each (line, lines) {
		struct strings words = strings_split(*line, " ");

		add_transfer(&io->bytes, *line, "Read", strings_value(words, "rbytes"));
		add_transfer(&io->bytes, *line, "Write", strings_value(words, "wbytes"));
		add_transfer(&io->operations, *line, "Read", strings_value(words, "rios"));
		add_transfer(&io->operations, *line, "Write", strings_value(words, "wios"));
	}
}

static struct stats_usage read_usage_v1(const struct cgroup *cgroup, const char *prefix)
{
	return (struct stats_usage){
		.limit = number(cgroup, arena_printf("%s.limit_in_bytes", prefix), NULL),
		.usage = number(cgroup, arena_printf("%s.usage_in_bytes", prefix), NULL),
		.max = number(cgroup, arena_printf("%s.max_usage_in_bytes", prefix), NULL),
		.failcnt = number(cgroup, arena_printf("%s.failcnt", prefix), NULL),
	};
}

static void read_v1(const struct cgroup *cgroup, struct cgroup_stats *stats)
{
	struct strings cpus = pieces(cgroup, "cpuacct.usage_percpu", " ");

	array_each (source, v1_sources)
		read_source(cgroup, source, stats);
	list_each (cpu, cpus)
		list_push(&stats->cpu.usage.per_cpu, control_number(*cpu, NULL));

	stats->memory.usage = read_usage_v1(cgroup, "memory");
	stats->memory.swap = read_usage_v1(cgroup, "memory.memsw");
	stats->memory.kernel = read_usage_v1(cgroup, "memory.kmem");
	stats->memory.kernel_tcp = read_usage_v1(cgroup, "memory.kmem.tcp");
	stats->io.bytes = read_transfers_v1(cgroup, "blkio.throttle.io_service_bytes_recursive");
	stats->io.operations = read_transfers_v1(cgroup, "blkio.throttle.io_serviced_recursive");
}

static void read_v2(const struct cgroup *cgroup, struct cgroup_stats *stats)
{
	struct stats_memory *memory = &stats->memory;

	array_each (source, v2_sources)
		read_source(cgroup, source, stats);
	memory->swap.usage += memory->usage.usage;
	if (__builtin_add_overflow(memory->swap.limit, memory->usage.limit, &memory->swap.limit))
		memory->swap.limit = UINT64_MAX;

	read_io_v2(cgroup, &stats->io);
	stats->cpu.psi = read_pressure(cgroup, "cpu.pressure");
	memory->psi = read_pressure(cgroup, "memory.pressure");
	stats->io.psi = read_pressure(cgroup, "io.pressure");
}

/* The page sizes are found in the names of the control files, such as hugetlb.2MB.current. */
static void read_hugepages(const struct cgroup *cgroup, struct cgroup_stats *stats)
{
	const struct cgroup_dir *dir = dir_for_file(cgroup, "hugetlb");
	struct strings files;

	if (!dir || dir_list(AT_FDCWD, dir->path, &files) < 0)
		return;
	list_each (file, files) {
		struct strings parts = strings_split(*file, ".");
		if (parts.count != 3 || !streq(parts.items[0], "hugetlb"))
			continue;

		const char *size = parts.items[1], *prefix = arena_printf("hugetlb.%s", size);
		if (streq(parts.items[2], "current")) {
			uint64_t failures = number(cgroup, arena_printf("%s.events", prefix), "max");

			list_push(&stats->hugepages,
				  (struct stats_hugepages){ size, number(cgroup, *file, NULL), 0, failures });
		} else if (streq(parts.items[2], "failcnt")) {
			struct stats_usage used = read_usage_v1(cgroup, prefix);

			list_push(&stats->hugepages,
				  (struct stats_hugepages){ size, used.usage, used.max, used.failcnt });
		}
	}
}

int cgroup_stats(const struct cgroup *cgroup, struct cgroup_stats *stats)
{
	*stats = (struct cgroup_stats){ 0 };
	if (owner_of(cgroup) != OWNER_US)
		return fail("cannot measure a container that has no cgroup");

	if (cgroup_is_unified())
		read_v2(cgroup, stats);
	else
		read_v1(cgroup, stats);
	read_hugepages(cgroup, stats);

	struct strings words = pieces(cgroup, "memory.stat", " \n");
	for (size_t i = 0; i + 1 < words.count; i += 2)
		list_push(&stats->memory.raw,
			  (struct stats_counter){ words.items[i], control_number(words.items[i + 1], NULL) });

	uint64_t limit = number(cgroup, "pids.max", NULL);
	stats->pids = (struct stats_pids){ number(cgroup, "pids.current", NULL), limit == UINT64_MAX ? 0 : limit };
	return 0;
}

static const char *oom_file(void)
{
	return cgroup_is_unified() ? "memory.events" : "memory.oom_control";
}

uint64_t cgroup_oom_kills(const struct cgroup *cgroup)
{
	return control_number(control_get(cgroup, oom_file()), "oom_kill");
}

uint64_t cgroup_refused_forks(const struct cgroup *cgroup)
{
	return control_number(control_get(cgroup, "pids.events"), "max");
}

int cgroup_oom_watch(const struct cgroup *cgroup, struct cgroup_oom_watch *watch)
{
	const struct cgroup_dir *dir = dir_for_file(cgroup, oom_file());

	*watch = (struct cgroup_oom_watch){ .fd = -1 };
	if (!dir)
		return 0;

	cleanup_fd int file = open(path_join(dir->path, oom_file()), O_RDONLY | O_CLOEXEC);
	if (file < 0)
		return errno == ENOENT ? 0 : fail_errno("open %s in %s", oom_file(), dir->path);

	if (cgroup_is_unified()) {
		*watch = (struct cgroup_oom_watch){ .fd = take_fd(&file), .events = POLLPRI };
		(void)cgroup_oom_watch_read(cgroup, watch);
		return 0;
	}

	cleanup_fd int counter = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (counter < 0)
		return fail_errno("watch the memory of %s", dir->path);
	if (file_set(AT_FDCWD, path_join(dir->path, "cgroup.event_control"), arena_printf("%d %d", counter, file)) < 0)
		return -1;
	*watch = (struct cgroup_oom_watch){ .fd = take_fd(&counter), .events = POLLIN };
	return 0;
}

uint64_t cgroup_oom_watch_read(const struct cgroup *cgroup, struct cgroup_oom_watch *watch)
{
	uint64_t before = watch->seen;
	char text[512] = "";
	eventfd_t count;

	if (cgroup_is_unified()) {
		if (pread(watch->fd, text, sizeof(text) - 1, 0) > 0)
			watch->seen = control_number(text, "oom_kill");
		else
			close_fd(&watch->fd);
	} else if (eventfd_read(watch->fd, &count) == 0) {
		/* v1 signals the cgroup's removal as one more event, which is not counted. */
		bool gone = !control_get(cgroup, oom_file());

		watch->seen += count - gone;
		if (gone)
			close_fd(&watch->fd);
	}
	return watch->seen - before;
}

static const struct json_field stall_fields[] = {
	JSON_FIELD(stats_stall, avg10, "avg10", .always = true),
	JSON_FIELD(stats_stall, avg60, "avg60", .always = true),
	JSON_FIELD(stats_stall, avg300, "avg300", .always = true),
	JSON_FIELD(stats_stall, total, "total", .always = true),
};
static const struct json_type stall_type = JSON_OBJECT(stats_stall, stall_fields);

static const struct json_field pressure_fields[] = {
	JSON_FIELD_AS(stats_pressure, some, "some", &stall_type, .always = true),
	JSON_FIELD_AS(stats_pressure, full, "full", &stall_type, .always = true),
};
static const struct json_type pressure_type = JSON_OBJECT(stats_pressure, pressure_fields);

static const struct json_field cpu_usage_fields[] = {
	JSON_FIELD(stats_cpu_usage, total, "total"),
	JSON_FIELD_AS(stats_cpu_usage, per_cpu, "percpu", JSON_LIST_OF(&json_u64)),
	JSON_FIELD(stats_cpu_usage, kernel, "kernel", .always = true),
	JSON_FIELD(stats_cpu_usage, user, "user", .always = true),
};
static const struct json_type cpu_usage_type = JSON_OBJECT(stats_cpu_usage, cpu_usage_fields);

static const struct json_field throttling_fields[] = {
	JSON_FIELD(stats_throttling, periods, "periods"),
	JSON_FIELD(stats_throttling, throttled_periods, "throttledPeriods"),
	JSON_FIELD(stats_throttling, throttled_time, "throttledTime"),
};
static const struct json_type throttling_type = JSON_OBJECT(stats_throttling, throttling_fields);

static const struct json_field cpu_fields[] = {
	JSON_FIELD_AS(stats_cpu, usage, "usage", &cpu_usage_type, .always = true),
	JSON_FIELD_AS(stats_cpu, throttling, "throttling", &throttling_type, .always = true),
	JSON_FIELD_AS(stats_cpu, psi, "psi", JSON_POINTER_TO(&pressure_type)),
};
static const struct json_type cpu_type = JSON_OBJECT(stats_cpu, cpu_fields);

static const struct json_field usage_fields[] = {
	JSON_FIELD(stats_usage, limit, "limit", .always = true),
	JSON_FIELD(stats_usage, usage, "usage"),
	JSON_FIELD(stats_usage, max, "max"),
	JSON_FIELD(stats_usage, failcnt, "failcnt", .always = true),
};
static const struct json_type usage_type = JSON_OBJECT(stats_usage, usage_fields);

static const struct json_field memory_fields[] = {
	JSON_FIELD(stats_memory, cache, "cache"),
	JSON_FIELD_AS(stats_memory, usage, "usage", &usage_type, .always = true),
	JSON_FIELD_AS(stats_memory, swap, "swap", &usage_type, .always = true),
	JSON_FIELD_AS(stats_memory, kernel, "kernel", &usage_type, .always = true),
	JSON_FIELD_AS(stats_memory, kernel_tcp, "kernelTCP", &usage_type, .always = true),
	JSON_FIELD_AS(stats_memory, raw, "raw", JSON_MAP_OF(&json_u64)),
	JSON_FIELD_AS(stats_memory, psi, "psi", JSON_POINTER_TO(&pressure_type)),
};
static const struct json_type memory_type = JSON_OBJECT(stats_memory, memory_fields);

static const struct json_field pids_fields[] = {
	JSON_FIELD(stats_pids, current, "current"),
	JSON_FIELD(stats_pids, limit, "limit"),
};
static const struct json_type pids_type = JSON_OBJECT(stats_pids, pids_fields);

static const struct json_field transfer_fields[] = {
	JSON_FIELD(stats_transfer, major, "major"),
	JSON_FIELD(stats_transfer, minor, "minor"),
	JSON_FIELD(stats_transfer, op, "op"),
	JSON_FIELD(stats_transfer, value, "value"),
};
static const struct json_type transfer_type = JSON_OBJECT(stats_transfer, transfer_fields);

static const struct json_field io_fields[] = {
	JSON_FIELD_AS(stats_io, bytes, "ioServiceBytesRecursive", JSON_LIST_OF(&transfer_type)),
	JSON_FIELD_AS(stats_io, operations, "ioServicedRecursive", JSON_LIST_OF(&transfer_type)),
	JSON_FIELD_AS(stats_io, psi, "psi", JSON_POINTER_TO(&pressure_type)),
};
static const struct json_type io_type = JSON_OBJECT(stats_io, io_fields);

static const struct json_field hugepages_fields[] = {
	JSON_FIELD(stats_hugepages, usage, "usage"),
	JSON_FIELD(stats_hugepages, max, "max"),
	JSON_FIELD(stats_hugepages, failcnt, "failcnt", .always = true),
};
static const struct json_type hugepages_type = JSON_OBJECT(stats_hugepages, hugepages_fields);

static const struct json_field stats_fields[] = {
	JSON_FIELD_AS(cgroup_stats, cpu, "cpu", &cpu_type, .always = true),
	JSON_FIELD_AS(cgroup_stats, memory, "memory", &memory_type, .always = true),
	JSON_FIELD_AS(cgroup_stats, pids, "pids", &pids_type, .always = true),
	JSON_FIELD_AS(cgroup_stats, io, "blkio", &io_type, .always = true),
	JSON_FIELD_AS(cgroup_stats, hugepages, "hugetlb", JSON_KEYED_LIST_OF(&hugepages_type), .always = true),
};
const struct json_type cgroup_stats_type = JSON_OBJECT(cgroup_stats, stats_fields);
