#include "cgroup/stats.h"
#include "libocispec/table.h"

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
