#include "libocispec/resources.h"

#include "libocispec/table.h"

static const struct json_field device_rule_fields[] = {
	JSON_FIELD(oci_device_rule, allow, "allow", .required = true),
	JSON_FIELD(oci_device_rule, type, "type"),
	JSON_FIELD(oci_device_rule, major, "major"),
	JSON_FIELD(oci_device_rule, minor, "minor"),
	JSON_FIELD(oci_device_rule, access, "access"),
};
static const struct json_type device_rule_type = JSON_OBJECT(oci_device_rule, device_rule_fields);

static const struct json_field memory_fields[] = {
	JSON_FIELD(oci_memory, limit, "limit"),
	JSON_FIELD(oci_memory, reservation, "reservation"),
	JSON_FIELD(oci_memory, swap, "swap"),
	JSON_FIELD(oci_memory, kernel, "kernel"),
	JSON_FIELD(oci_memory, kernel_tcp, "kernelTCP"),
	JSON_FIELD(oci_memory, swappiness, "swappiness"),
	JSON_FIELD(oci_memory, disable_oom_killer, "disableOOMKiller"),
	JSON_FIELD(oci_memory, use_hierarchy, "useHierarchy"),
	JSON_FIELD(oci_memory, check_before_update, "checkBeforeUpdate"),
};
static const struct json_type memory_type = JSON_OBJECT(oci_memory, memory_fields);

static const struct json_field cpu_fields[] = {
	JSON_FIELD(oci_cpu, shares, "shares"),
	JSON_FIELD(oci_cpu, quota, "quota"),
	JSON_FIELD(oci_cpu, burst, "burst"),
	JSON_FIELD(oci_cpu, period, "period"),
	JSON_FIELD(oci_cpu, realtime_runtime, "realtimeRuntime"),
	JSON_FIELD(oci_cpu, realtime_period, "realtimePeriod"),
	JSON_FIELD(oci_cpu, cpus, "cpus"),
	JSON_FIELD(oci_cpu, mems, "mems"),
	JSON_FIELD(oci_cpu, idle, "idle"),
};
static const struct json_type cpu_type = JSON_OBJECT(oci_cpu, cpu_fields);

/* The schema requires a limit, but engines send an empty object. */
static const struct json_field pids_fields[] = {
	JSON_FIELD(oci_pids, limit, "limit"),
};
static const struct json_type pids_type = JSON_OBJECT(oci_pids, pids_fields);

static const struct json_field weight_device_fields[] = {
	JSON_FIELD(oci_weight_device, major, "major", .required = true),
	JSON_FIELD(oci_weight_device, minor, "minor", .required = true),
	JSON_FIELD(oci_weight_device, weight, "weight"),
	JSON_FIELD(oci_weight_device, leaf_weight, "leafWeight"),
};
static const struct json_type weight_device_type = JSON_OBJECT(oci_weight_device, weight_device_fields);

static const struct json_field throttle_fields[] = {
	JSON_FIELD(oci_throttle, major, "major", .required = true),
	JSON_FIELD(oci_throttle, minor, "minor", .required = true),
	JSON_FIELD(oci_throttle, rate, "rate", .always = true),
};
static const struct json_type throttle_type = JSON_OBJECT(oci_throttle, throttle_fields);

static const struct json_field block_io_fields[] = {
	JSON_FIELD(oci_block_io, weight, "weight"),
	JSON_FIELD(oci_block_io, leaf_weight, "leafWeight"),
	JSON_FIELD_AS(oci_block_io, weight_device, "weightDevice", JSON_LIST_OF(&weight_device_type)),
	JSON_FIELD_AS(oci_block_io, throttle_read_bps, "throttleReadBpsDevice", JSON_LIST_OF(&throttle_type)),
	JSON_FIELD_AS(oci_block_io, throttle_write_bps, "throttleWriteBpsDevice", JSON_LIST_OF(&throttle_type)),
	JSON_FIELD_AS(oci_block_io, throttle_read_iops, "throttleReadIOPSDevice", JSON_LIST_OF(&throttle_type)),
	JSON_FIELD_AS(oci_block_io, throttle_write_iops, "throttleWriteIOPSDevice", JSON_LIST_OF(&throttle_type)),
};
static const struct json_type block_io_type = JSON_OBJECT(oci_block_io, block_io_fields);

/* A page size becomes part of a file name in the cgroup, so it must have exactly this form. */
static const char *check_page_size(const char *size)
{
	const char *unit = size + strspn(size, "0123456789");
	bool good = unit != size && *size != '0' && (streq(unit, "KB") || streq(unit, "MB") || streq(unit, "GB"));

	return good ? NULL : "a size such as 64KB, 2MB or 1GB";
}

static const struct json_field hugepage_limit_fields[] = {
	JSON_FIELD(oci_hugepage_limit, page_size, "pageSize", .required = true, .check = check_page_size),
	JSON_FIELD(oci_hugepage_limit, limit, "limit", .required = true),
};
static const struct json_type hugepage_limit_type = JSON_OBJECT(oci_hugepage_limit, hugepage_limit_fields);

static const struct json_field interface_priority_fields[] = {
	JSON_FIELD(oci_interface_priority, name, "name", .required = true),
	JSON_FIELD(oci_interface_priority, priority, "priority", .required = true),
};
static const struct json_type interface_priority_type = JSON_OBJECT(oci_interface_priority, interface_priority_fields);

static const struct json_field network_fields[] = {
	JSON_FIELD(oci_network, class_id, "classID"),
	JSON_FIELD_AS(oci_network, priorities, "priorities", JSON_LIST_OF(&interface_priority_type)),
};
static const struct json_type network_type = JSON_OBJECT(oci_network, network_fields);

static const struct json_field rdma_fields[] = {
	JSON_FIELD(oci_rdma, hca_handles, "hcaHandles"),
	JSON_FIELD(oci_rdma, hca_objects, "hcaObjects"),
};
static const struct json_type rdma_type = JSON_OBJECT(oci_rdma, rdma_fields);

static const struct json_field resources_fields[] = {
	JSON_FIELD_AS(oci_resources, devices, "devices", JSON_LIST_OF(&device_rule_type)),
	JSON_FIELD_AS(oci_resources, memory, "memory", &memory_type),
	JSON_FIELD_AS(oci_resources, cpu, "cpu", &cpu_type),
	JSON_FIELD_AS(oci_resources, pids, "pids", &pids_type),
	JSON_FIELD_AS(oci_resources, block_io, "blockIO", &block_io_type),
	JSON_FIELD_AS(oci_resources, hugepage_limits, "hugepageLimits", JSON_LIST_OF(&hugepage_limit_type)),
	JSON_FIELD_AS(oci_resources, network, "network", &network_type),
	JSON_FIELD_AS(oci_resources, rdma, "rdma", JSON_KEYED_LIST_OF(&rdma_type)),
	JSON_FIELD(oci_resources, unified, "unified"),
};
const struct json_type oci_resources_type = JSON_OBJECT(oci_resources, resources_fields);
