/*
 * Which container owns a cgroup. Two configs can name one cgroup, and a stopped container's empty cgroup looks free, so
 * that deleting one container would kill another. Each container therefore marks its cgroup with the path of its state
 * directory, in an extended attribute, and kills only where it finds that mark. Private to src/cgroup.
 */
#pragma once

#include "cgroup/cgroup.h"

enum cgroup_owner {
	OWNER_US,
	OWNER_OTHER,
	OWNER_NOBODY, /* unmarked, or gone */
};

enum cgroup_owner owner_of(const struct cgroup *cgroup);

/* Fails if the cgroup exists and has processes or sub-cgroups, is frozen, or is another container's. */
int owner_check_vacant(const struct cgroup *cgroup);

/* Marks the main directory as this container's. If several containers race to do so, only one succeeds. */
int owner_claim(const struct cgroup *cgroup);
