#include "libocispec/config.h"

#include "libocispec/table.h"

static const struct json_field root_fields[] = {
	JSON_FIELD(oci_root, path, "path", .required = true),
	JSON_FIELD(oci_root, readonly, "readonly"),
};
static const struct json_type root_type = JSON_OBJECT(oci_root, root_fields);

static const struct json_field id_mapping_fields[] = {
	JSON_FIELD(oci_id_mapping, container_id, "containerID", .required = true),
	JSON_FIELD(oci_id_mapping, host_id, "hostID", .required = true),
	JSON_FIELD(oci_id_mapping, size, "size", .required = true),
};
static const struct json_type id_mapping_type = JSON_OBJECT(oci_id_mapping, id_mapping_fields);

static const struct json_field mount_fields[] = {
	JSON_FIELD(oci_mount, destination, "destination", .required = true),
	JSON_FIELD(oci_mount, type, "type"),
	JSON_FIELD(oci_mount, source, "source"),
	JSON_FIELD(oci_mount, options, "options"),
	JSON_FIELD_AS(oci_mount, uid_mappings, "uidMappings", JSON_LIST_OF(&id_mapping_type)),
	JSON_FIELD_AS(oci_mount, gid_mappings, "gidMappings", JSON_LIST_OF(&id_mapping_type)),
};
static const struct json_type mount_type = JSON_OBJECT(oci_mount, mount_fields);

static const struct json_field hook_fields[] = {
	JSON_FIELD(oci_hook, path, "path", .required = true),
	JSON_FIELD(oci_hook, args, "args"),
	JSON_FIELD(oci_hook, env, "env"),
	JSON_FIELD(oci_hook, timeout, "timeout"),
};
static const struct json_type hook_type = JSON_OBJECT(oci_hook, hook_fields);

static const struct json_field hooks_fields[] = {
	JSON_FIELD_AS(oci_hooks, prestart, "prestart", JSON_LIST_OF(&hook_type)),
	JSON_FIELD_AS(oci_hooks, create_runtime, "createRuntime", JSON_LIST_OF(&hook_type)),
	JSON_FIELD_AS(oci_hooks, create_container, "createContainer", JSON_LIST_OF(&hook_type)),
	JSON_FIELD_AS(oci_hooks, start_container, "startContainer", JSON_LIST_OF(&hook_type)),
	JSON_FIELD_AS(oci_hooks, poststart, "poststart", JSON_LIST_OF(&hook_type)),
	JSON_FIELD_AS(oci_hooks, poststop, "poststop", JSON_LIST_OF(&hook_type)),
};
static const struct json_type hooks_type = JSON_OBJECT(oci_hooks, hooks_fields);

static const struct json_field namespace_fields[] = {
	JSON_FIELD(oci_namespace, type, "type", .required = true),
	JSON_FIELD(oci_namespace, path, "path"),
};
static const struct json_type namespace_type = JSON_OBJECT(oci_namespace, namespace_fields);

static const struct json_field device_fields[] = {
	JSON_FIELD(oci_device, path, "path", .required = true),
	JSON_FIELD(oci_device, type, "type", .required = true),
	JSON_FIELD(oci_device, major, "major", .always = true),
	JSON_FIELD(oci_device, minor, "minor", .always = true),
	JSON_FIELD(oci_device, file_mode, "fileMode"),
	JSON_FIELD(oci_device, uid, "uid"),
	JSON_FIELD(oci_device, gid, "gid"),
};
static const struct json_type device_type = JSON_OBJECT(oci_device, device_fields);

static const struct json_field net_device_fields[] = {
	JSON_FIELD(oci_net_device, name, "name"),
};
static const struct json_type net_device_type = JSON_OBJECT(oci_net_device, net_device_fields);

static const struct json_field time_offset_fields[] = {
	JSON_FIELD(oci_time_offset, secs, "secs"),
	JSON_FIELD(oci_time_offset, nanosecs, "nanosecs"),
};
static const struct json_type time_offset_type = JSON_OBJECT(oci_time_offset, time_offset_fields);

static const struct json_field time_offsets_fields[] = {
	JSON_FIELD_AS(oci_time_offsets, boottime, "boottime", JSON_POINTER_TO(&time_offset_type)),
	JSON_FIELD_AS(oci_time_offsets, monotonic, "monotonic", JSON_POINTER_TO(&time_offset_type)),
};
static const struct json_type time_offsets_type = JSON_OBJECT(oci_time_offsets, time_offsets_fields);

static const struct json_field intel_rdt_fields[] = {
	JSON_FIELD(oci_intel_rdt, clos_id, "closID"),
	JSON_FIELD(oci_intel_rdt, schemata, "schemata"),
	JSON_FIELD(oci_intel_rdt, l3_cache_schema, "l3CacheSchema"),
	JSON_FIELD(oci_intel_rdt, mem_bw_schema, "memBwSchema"),
	JSON_FIELD(oci_intel_rdt, enable_monitoring, "enableMonitoring"),
};
static const struct json_type intel_rdt_type = JSON_OBJECT(oci_intel_rdt, intel_rdt_fields);

static const struct json_field memory_policy_fields[] = {
	JSON_FIELD(oci_memory_policy, mode, "mode"),
	JSON_FIELD(oci_memory_policy, nodes, "nodes"),
	JSON_FIELD(oci_memory_policy, flags, "flags"),
};
static const struct json_type memory_policy_type = JSON_OBJECT(oci_memory_policy, memory_policy_fields);

static const struct json_field personality_fields[] = {
	JSON_FIELD(oci_personality, domain, "domain"),
	JSON_FIELD(oci_personality, flags, "flags"),
};
static const struct json_type personality_type = JSON_OBJECT(oci_personality, personality_fields);

static const struct json_field linux_fields[] = {
	JSON_FIELD_AS(oci_linux, namespaces, "namespaces", JSON_LIST_OF(&namespace_type)),
	JSON_FIELD_AS(oci_linux, uid_mappings, "uidMappings", JSON_LIST_OF(&id_mapping_type)),
	JSON_FIELD_AS(oci_linux, gid_mappings, "gidMappings", JSON_LIST_OF(&id_mapping_type)),
	JSON_FIELD_AS(oci_linux, time_offsets, "timeOffsets", &time_offsets_type),
	JSON_FIELD_AS(oci_linux, devices, "devices", JSON_LIST_OF(&device_type)),
	JSON_FIELD_AS(oci_linux, net_devices, "netDevices", JSON_KEYED_LIST_OF(&net_device_type)),
	JSON_FIELD(oci_linux, cgroups_path, "cgroupsPath"),
	JSON_FIELD_AS(oci_linux, resources, "resources", &oci_resources_type),
	JSON_FIELD_AS(oci_linux, intel_rdt, "intelRdt", JSON_POINTER_TO(&intel_rdt_type)),
	JSON_FIELD(oci_linux, sysctl, "sysctl"),
	JSON_FIELD_AS(oci_linux, seccomp, "seccomp", JSON_POINTER_TO(&oci_seccomp_type)),
	JSON_FIELD(oci_linux, rootfs_propagation, "rootfsPropagation"),
	JSON_FIELD(oci_linux, masked_paths, "maskedPaths"),
	JSON_FIELD(oci_linux, readonly_paths, "readonlyPaths"),
	JSON_FIELD(oci_linux, mount_label, "mountLabel"),
	JSON_FIELD_AS(oci_linux, memory_policy, "memoryPolicy", JSON_POINTER_TO(&memory_policy_type)),
	JSON_FIELD_AS(oci_linux, personality, "personality", JSON_POINTER_TO(&personality_type)),
};
static const struct json_type linux_type = JSON_OBJECT(oci_linux, linux_fields);

/* The spec's own example says 0.5.0-dev. */
static const char *check_version(const char *version)
{
	return text_after(version, "1.") || text_after(version, "0.") ? NULL : "a 1.x version";
}

static const struct json_field config_fields[] = {
	JSON_FIELD(oci_config, oci_version, "ociVersion", .required = true, .check = check_version),
	JSON_FIELD_AS(oci_config, process, "process", JSON_POINTER_TO(&oci_process_type)),
	JSON_FIELD_AS(oci_config, root, "root", JSON_POINTER_TO(&root_type)),
	JSON_FIELD(oci_config, hostname, "hostname"),
	JSON_FIELD(oci_config, domainname, "domainname"),
	JSON_FIELD_AS(oci_config, mounts, "mounts", JSON_LIST_OF(&mount_type)),
	JSON_FIELD_AS(oci_config, hooks, "hooks", &hooks_type),
	JSON_FIELD(oci_config, annotations, "annotations"),
	JSON_FIELD_AS(oci_config, linux, "linux", &linux_type),
	JSON_FIELD_AS(oci_config, sandbox, "agentRunc", &oci_sandbox_type),
};
const struct json_type oci_config_type = JSON_OBJECT(oci_config, config_fields);
