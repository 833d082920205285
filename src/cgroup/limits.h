/* Translates the spec's resources into values for control files. Private to src/cgroup. */
#pragma once

#include "cgroup/cgroup.h"

struct setting {
	const char *file, *value;
	const char *other_file, *other_value; /* for kernels that lack `file` */
	bool optional;                        /* if the file is missing, no requested limit is lost */
};
struct settings LIST(struct setting);

enum cgroup_version {
	CGROUP_V1,
	CGROUP_V2,
};

/* Fails on a limit that this cgroup version cannot express. It reads and writes no cgroup. */
int limits_translate(const struct oci_resources *resources, enum cgroup_version version, struct settings *settings);

/* The settings of a new container on this host, including the sandbox's default pids limit. */
int limits_of_config(const struct oci_config *config, struct settings *settings);

/* Writes the settings. On v2 it first enables the controllers that they and the statistics need. */
int settings_apply(const struct cgroup *cgroup, struct settings settings);

/* Converts v1's CPU shares to v2's weight, so that the lowest, the default and the highest values correspond. */
uint64_t limits_cpu_weight(uint64_t shares);
