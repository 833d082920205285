/* What the features command prints, as runtime-spec 1.3 defines it. */
#pragma once

#include "libocispec/json.h"

struct oci_feature {
	bool enabled;
};

struct oci_cgroup_features {
	bool v1, v2, systemd, systemd_user, rdma;
};

struct oci_seccomp_features {
	bool enabled;
	struct strings actions, operators, archs, known_flags, supported_flags;
};

struct oci_intel_rdt_features {
	bool enabled, schemata, monitoring;
};

struct oci_memory_policy_features {
	struct strings modes, flags;
};

struct oci_mount_extensions {
	struct oci_feature idmap;
};

struct oci_linux_features {
	struct strings namespaces, capabilities;
	struct oci_cgroup_features cgroup;
	struct oci_seccomp_features seccomp;
	struct oci_feature apparmor, selinux;
	struct oci_intel_rdt_features intel_rdt;
	struct oci_memory_policy_features memory_policy;
	struct oci_mount_extensions mount_extensions;
	struct oci_feature net_devices;
};

struct oci_features {
	const char *oci_version_min, *oci_version_max;
	struct strings hooks, mount_options;
	struct oci_linux_features linux;
	struct json_map annotations;
	struct strings potentially_unsafe_config_annotations;
};

extern const struct json_type oci_features_type;
