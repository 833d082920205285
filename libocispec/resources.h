/* The "linux.resources" of runtime-spec 1.3, which is also the input of an update. */
#pragma once

#include "libocispec/json.h"

struct oci_device_rule {
	bool allow;
	const char *type;
	opt_i64 major, minor;
	const char *access;
};
struct oci_device_rules LIST(struct oci_device_rule);

struct oci_memory {
	opt_i64 limit, reservation, swap, kernel, kernel_tcp;
	opt_u64 swappiness;
	opt_bool disable_oom_killer, use_hierarchy, check_before_update;
};

struct oci_cpu {
	opt_u64 shares, period, burst, realtime_period;
	opt_i64 quota, realtime_runtime, idle;
	const char *cpus, *mems;
};

struct oci_pids {
	opt_i64 limit;
};

struct oci_weight_device {
	int64_t major, minor;
	opt_u16 weight, leaf_weight;
};

struct oci_throttle {
	int64_t major, minor;
	uint64_t rate;
};
struct oci_throttles LIST(struct oci_throttle);

struct oci_block_io {
	opt_u16 weight, leaf_weight;
	struct LIST(struct oci_weight_device) weight_device;
	struct oci_throttles throttle_read_bps, throttle_write_bps, throttle_read_iops, throttle_write_iops;
};

struct oci_hugepage_limit {
	const char *page_size;
	uint64_t limit;
};

struct oci_interface_priority {
	const char *name;
	uint32_t priority;
};

struct oci_network {
	opt_u32 class_id;
	struct LIST(struct oci_interface_priority) priorities;
};

struct oci_rdma {
	const char *device; /* the key */
	opt_u32 hca_handles, hca_objects;
};

/* Every member may be absent, so the parts are held by value. */
struct oci_resources {
	struct oci_device_rules devices;
	struct oci_memory memory;
	struct oci_cpu cpu;
	struct oci_pids pids;
	struct oci_block_io block_io;
	struct LIST(struct oci_hugepage_limit) hugepage_limits;
	struct oci_network network;
	struct LIST(struct oci_rdma) rdma;
	struct json_map unified;
};

extern const struct json_type oci_resources_type;
