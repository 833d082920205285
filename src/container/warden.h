/*
 * The limits that take more than a cgroup: the timeout, and telling which limit a run has met.
 *
 * There is no daemon, so a container that needs it gets a warden: a process outside it that holds no standard
 * stream and ends with it. Each limit that was met leaves a file "limit-KEY" in the container's directory.
 */
#pragma once

#include "container/container.h"

enum {
	WARDEN_EXIT_TIMEOUT = 124,
	WARDEN_GRACE_SECONDS = 5, /* from TERM to KILL */
};

/* Once the container's record is whole. The timeout counts from here. */
int warden_start(const struct container *container);

/* For a run that waited: the exit code to give for the workload's. `watched` may be NULL. */
int warden_verdict(const struct container *container, const struct watched_mounts *watched, int code);

/* After the end, and before the cgroup is removed: warns of each limit that was met. */
void warden_report(const struct container *container);
