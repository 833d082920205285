/*
 * The systemd driver: the cgroup is a transient scope. Limits go to systemd as properties of the unit, since
 * it would otherwise undo them at its next reload. Private to src/cgroup.
 */
#pragma once

#include "cgroup/devices.h"
#include "cgroup/limits.h"

/* Whether we are an ordinary user whose own manager is running. */
bool systemd_serves_user(void);

/* `wanted` is "SLICE:PREFIX:NAME", or empty. */
int systemd_plan(struct cgroup *cgroup, const char *wanted, const char *id);

/* Returns once `pid` is in the scope. */
int systemd_start(struct cgroup *cgroup, struct json_map annotations, struct settings settings,
		  const struct device_policy *devices, pid_t pid);

int systemd_update(const struct cgroup *cgroup, struct settings settings);

/* Stops the unit, and makes systemd forget it. */
int systemd_stop(const struct cgroup *cgroup);

/* systemd keeps a failed unit, and so its name, until it is told to forget it. */
int systemd_forget(const struct cgroup *cgroup);
