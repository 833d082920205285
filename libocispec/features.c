#include "libocispec/features.h"

#include "libocispec/table.h"

static const struct json_field feature_fields[] = {
	JSON_FIELD(oci_feature, enabled, "enabled", .always = true),
};
static const struct json_type feature_type = JSON_OBJECT(oci_feature, feature_fields);

static const struct json_field cgroup_features_fields[] = {
	JSON_FIELD(oci_cgroup_features, v1, "v1", .always = true),
	JSON_FIELD(oci_cgroup_features, v2, "v2", .always = true),
	JSON_FIELD(oci_cgroup_features, systemd, "systemd", .always = true),
	JSON_FIELD(oci_cgroup_features, systemd_user, "systemdUser", .always = true),
	JSON_FIELD(oci_cgroup_features, rdma, "rdma", .always = true),
};
static const struct json_type cgroup_features_type = JSON_OBJECT(oci_cgroup_features, cgroup_features_fields);

static const struct json_field seccomp_features_fields[] = {
	JSON_FIELD(oci_seccomp_features, enabled, "enabled", .always = true),
	JSON_FIELD(oci_seccomp_features, actions, "actions"),
	JSON_FIELD(oci_seccomp_features, operators, "operators"),
	JSON_FIELD(oci_seccomp_features, archs, "archs"),
	JSON_FIELD(oci_seccomp_features, known_flags, "knownFlags"),
	JSON_FIELD(oci_seccomp_features, supported_flags, "supportedFlags"),
};
static const struct json_type seccomp_features_type = JSON_OBJECT(oci_seccomp_features, seccomp_features_fields);

static const struct json_field intel_rdt_features_fields[] = {
	JSON_FIELD(oci_intel_rdt_features, enabled, "enabled", .always = true),
	JSON_FIELD(oci_intel_rdt_features, schemata, "schemata", .always = true),
	JSON_FIELD(oci_intel_rdt_features, monitoring, "monitoring", .always = true),
};
static const struct json_type intel_rdt_features_type = JSON_OBJECT(oci_intel_rdt_features, intel_rdt_features_fields);

static const struct json_field memory_policy_features_fields[] = {
	JSON_FIELD(oci_memory_policy_features, modes, "modes"),
	JSON_FIELD(oci_memory_policy_features, flags, "flags"),
};
static const struct json_type memory_policy_features_type =
	JSON_OBJECT(oci_memory_policy_features, memory_policy_features_fields);

static const struct json_field mount_extensions_fields[] = {
	JSON_FIELD_AS(oci_mount_extensions, idmap, "idmap", &feature_type, .always = true),
};
static const struct json_type mount_extensions_type = JSON_OBJECT(oci_mount_extensions, mount_extensions_fields);

static const struct json_field linux_features_fields[] = {
	JSON_FIELD(oci_linux_features, namespaces, "namespaces"),
	JSON_FIELD(oci_linux_features, capabilities, "capabilities"),
	JSON_FIELD_AS(oci_linux_features, cgroup, "cgroup", &cgroup_features_type, .always = true),
	JSON_FIELD_AS(oci_linux_features, seccomp, "seccomp", &seccomp_features_type, .always = true),
	JSON_FIELD_AS(oci_linux_features, apparmor, "apparmor", &feature_type, .always = true),
	JSON_FIELD_AS(oci_linux_features, selinux, "selinux", &feature_type, .always = true),
	JSON_FIELD_AS(oci_linux_features, intel_rdt, "intelRdt", &intel_rdt_features_type, .always = true),
	JSON_FIELD_AS(oci_linux_features, memory_policy, "memoryPolicy", &memory_policy_features_type),
	JSON_FIELD_AS(oci_linux_features, mount_extensions, "mountExtensions", &mount_extensions_type, .always = true),
	JSON_FIELD_AS(oci_linux_features, net_devices, "netDevices", &feature_type, .always = true),
};
static const struct json_type linux_features_type = JSON_OBJECT(oci_linux_features, linux_features_fields);

static const struct json_field features_fields[] = {
	JSON_FIELD(oci_features, oci_version_min, "ociVersionMin", .required = true),
	JSON_FIELD(oci_features, oci_version_max, "ociVersionMax", .required = true),
	JSON_FIELD(oci_features, hooks, "hooks"),
	JSON_FIELD(oci_features, mount_options, "mountOptions"),
	JSON_FIELD_AS(oci_features, linux, "linux", &linux_features_type),
	JSON_FIELD(oci_features, annotations, "annotations"),
	JSON_FIELD(oci_features, potentially_unsafe_config_annotations, "potentiallyUnsafeConfigAnnotations"),
};
const struct json_type oci_features_type = JSON_OBJECT(oci_features, features_fields);
