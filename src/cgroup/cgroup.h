/*
 * A container's cgroup, on v2, v1 or a hybrid host, made directly or through systemd.
 *
 * A start calls, in this order: cgroup_plan, (the state is saved), cgroup_create, (clone), cgroup_admit,
 * (the state is saved again), and in the child cgroup_enter, before it unshares a cgroup namespace.
 * An exec calls cgroup_open in place of the first two.
 * Every function accepts a container that has no cgroup; those that cannot do without one fail.
 */
#pragma once

#include <sys/types.h>

#include "libocispec/config.h"

enum cgroup_driver {
	CGROUP_DRIVER_CGROUPFS,
	CGROUP_DRIVER_SYSTEMD,
	CGROUP_DRIVER_DISABLED,
};

enum {
	CGROUP_HIERARCHIES_MAX = 24
};

/* One hierarchy's directory. */
struct cgroup_dir {
	const char *name; /* the hierarchy below /sys/fs/cgroup, such as "cpu,cpuacct"; "" on a v2 host */
	const char *path; /* absolute, on the host */
};

/* All that later commands need to find and remove it. It is saved in the container's state. */
struct cgroup {
	struct LIST(struct cgroup_dir) dirs; /* empty if the container has no cgroup */
	const char *owner;                   /* the container's state directory */
	const char *unit, *slice;            /* if systemd makes it */
	const char *manager;                 /* that systemd's socket */
};

extern const struct json_type cgroup_type;

/* Descriptors that take a new process into the cgroup with no wait for RCU. */
struct cgroup_entry {
	int clone_into; /* for CLONE_INTO_CGROUP, or -1 */
	int tasks[CGROUP_HIERARCHIES_MAX];
	size_t task_count;
};

/* Whether /sys/fs/cgroup is cgroup v2 alone. */
bool cgroup_is_unified(void);

/*
 * Decides where the cgroup goes, and changes nothing. A rootless container that cannot have one gets
 * none, unless it asks for limits or names a cgroup: that is a failure. So is a cgroup that is in use.
 * sandbox.default_pids is a limit only where there is a cgroup and resources.pids sets none.
 * `owner` is the absolute path of the container's state directory, whose last component is its id.
 */
int cgroup_plan(struct cgroup *cgroup, const struct oci_config *config, const char *owner, enum cgroup_driver driver);

/* `devices` is the whole rule list, in place of the config's own. Devices start from deny. */
int cgroup_create(struct cgroup *cgroup, const struct oci_config *config, struct oci_device_rules devices,
		  struct cgroup_entry *entry);

/* For an exec. `init` is the container's first process; `below` holds the values of exec's --cgroup. */
int cgroup_open(const struct cgroup *cgroup, pid_t init, struct strings below, struct cgroup_entry *entry);

/* In the parent, while the new process `pid` waits. Does what needs the pid, such as starting a systemd scope. */
int cgroup_admit(struct cgroup *cgroup, const struct oci_config *config, struct oci_device_rules devices, pid_t pid);

/* In the new process, which must have one thread. Closes the entry. */
int cgroup_enter(struct cgroup_entry *entry);
void cgroup_entry_close(struct cgroup_entry *entry);

/* Changes only the limits that `resources` sets, and none past its ceiling. Device rules stay as they are. */
int cgroup_update(const struct cgroup *cgroup, const struct oci_resources *resources,
		  const struct oci_ceilings *ceilings);

/* Returns once the change has taken effect. */
int cgroup_freeze(const struct cgroup *cgroup, bool frozen);
bool cgroup_is_frozen(const struct cgroup *cgroup);

/* With those of sub-cgroups. */
struct pids LIST(pid_t);
int cgroup_processes(const struct cgroup *cgroup, struct pids *pids);

/* Signals every process. SIGKILL also thaws, so that it takes effect. */
int cgroup_signal(const struct cgroup *cgroup, int signal);

/*
 * Kills what is left, waits for it, and removes the cgroup. One that is partly or wholly gone is no
 * failure, and one that has become another container's is left alone.
 */
int cgroup_remove(const struct cgroup *cgroup);
