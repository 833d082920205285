/* The mounts as the child makes them: the root first, host paths absolute, and cgroup mounts spelled out. */
#pragma once

#include "container/launch.h"

struct oci_mounts mount_plan(const struct launch *launch);
