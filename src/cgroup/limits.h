/* From the spec's resources to values for control files. Private to src/cgroup. */
#pragma once

#include "cgroup/cgroup.h"

struct setting {
	const char *file, *value;
	const char *other_file, *other_value; /* for kernels that lack `file` */
	bool optional;                        /* nothing that was asked for is lost if the file is missing */
};
struct settings LIST(struct setting);

enum cgroup_version {
	CGROUP_V1,
	CGROUP_V2,
};

/* Fails on a limit that this version cannot express. Looks at no cgroup. */
int limits_translate(const struct oci_resources *resources, enum cgroup_version version, struct settings *settings);

/* The settings of a new container on this host, the sandbox's default included. */
int limits_of_config(const struct oci_config *config, struct settings *settings);

/* v2's CPU weight for v1's shares. Both ends of the range and the default map to their like. */
uint64_t limits_cpu_weight(uint64_t shares);
