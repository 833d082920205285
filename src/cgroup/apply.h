/* Writes limits to the control files, for a new cgroup and for an update alike. Private to src/cgroup. */
#pragma once

#include "cgroup/limits.h"

/* On v2 it first enables the controllers that the settings and the statistics need. */
int settings_apply(const struct cgroup *cgroup, struct settings settings);
