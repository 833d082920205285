/* The config.json of runtime-spec 1.3, for Linux. */
#pragma once

#include "libocispec/json.h"
#include "libocispec/process.h"
#include "libocispec/resources.h"
#include "libocispec/sandbox.h"
#include "libocispec/seccomp.h"

#define OCI_VERSION "1.3.0"

struct oci_root {
	const char *path;
	bool readonly;
};

struct oci_id_mapping {
	uint32_t container_id, host_id, size;
};
struct oci_id_map LIST(struct oci_id_mapping);

struct oci_mount {
	const char *destination, *type, *source;
	struct strings options;
	struct oci_id_map uid_mappings, gid_mappings;
};
struct oci_mounts LIST(struct oci_mount);

struct oci_hook {
	const char *path;
	struct strings args, env;
	opt_i32 timeout;
};
struct oci_hook_list LIST(struct oci_hook);

struct oci_hooks {
	struct oci_hook_list prestart, create_runtime, create_container, start_container, poststart, poststop;
};

struct oci_namespace {
	const char *type, *path;
};
struct oci_namespaces LIST(struct oci_namespace);

struct oci_device {
	const char *type, *path;
	int64_t major, minor;
	opt_u32 file_mode, uid, gid;
};
struct oci_devices LIST(struct oci_device);

struct oci_net_device {
	const char *host_name; /* the key */
	const char *name;
};

struct oci_time_offset {
	int64_t secs;
	uint32_t nanosecs;
};

struct oci_time_offsets {
	struct oci_time_offset *boottime, *monotonic;
};

struct oci_intel_rdt {
	const char *clos_id, *l3_cache_schema, *mem_bw_schema;
	struct strings schemata;
	bool enable_monitoring;
};

struct oci_memory_policy {
	const char *mode, *nodes;
	struct strings flags;
};

struct oci_personality {
	const char *domain;
	struct strings flags;
};

struct oci_linux {
	struct oci_namespaces namespaces;
	struct oci_id_map uid_mappings, gid_mappings;
	struct oci_time_offsets time_offsets;
	struct oci_devices devices;
	struct LIST(struct oci_net_device) net_devices;
	const char *cgroups_path;
	struct oci_resources resources;
	struct oci_intel_rdt *intel_rdt;
	struct json_map sysctl;
	struct oci_seccomp *seccomp;
	const char *rootfs_propagation;
	struct strings masked_paths, readonly_paths;
	const char *mount_label;
	struct oci_memory_policy *memory_policy;
	struct oci_personality *personality;
};

struct oci_config {
	const char *oci_version;
	struct oci_process *process;
	struct oci_root *root;
	const char *hostname, *domainname;
	struct oci_mounts mounts;
	struct oci_hooks hooks;
	struct json_map annotations;
	struct oci_linux linux;
	struct oci_sandbox sandbox;
};

extern const struct json_type oci_config_type;
