/*
 * A container's cgroup, on v2, v1 or a hybrid host, made directly or through systemd. The spec's resources are first
 * translated into values for control files (limits.c), and are then written to those files and sent to systemd. The
 * threats are a limit that is silently not enforced, a config that names another container's cgroup (owner.c), an
 * annotation that makes systemd act on the host (properties.c), and a container that nests or freezes its own cgroups.
 *
 * A start calls, in this order: cgroup_plan, (the state is saved), cgroup_create, (clone), cgroup_admit,
 * (the state is saved again), and in the child cgroup_enter, before it unshares a cgroup namespace.
 * An exec calls cgroup_open in place of the first two.
 * Every function accepts a container that has no cgroup; a function that needs a cgroup then fails.
 */
#pragma once

#include "libocispec/config.h"

enum cgroup_driver {
	CGROUP_DRIVER_CGROUPFS,
	CGROUP_DRIVER_SYSTEMD,
	CGROUP_DRIVER_DISABLED,
};

enum {
	CGROUP_HIERARCHIES_MAX = 24
};

/* The cgroup's directory in one hierarchy. */
struct cgroup_dir {
	const char *name; /* the hierarchy below /sys/fs/cgroup, such as "cpu,cpuacct"; "" on a v2 host */
	const char *path; /* absolute, on the host */
};

/* What later commands need to find and remove the cgroup. It is saved in the container's state. */
struct cgroup {
	struct LIST(struct cgroup_dir) dirs; /* empty if the container has no cgroup */
	const char *owner;                   /* the container's state directory */
	const char *unit, *slice;            /* NULL unless systemd makes the cgroup */
	const char *manager;                 /* the socket of that systemd instance */
};

extern const struct json_type cgroup_type;

/* Descriptors through which a new process enters the cgroup quickly; create.c tells why. */
struct cgroup_entry {
	int clone_into; /* for CLONE_INTO_CGROUP, or -1 */
	int tasks[CGROUP_HIERARCHIES_MAX];
	size_t task_count;
};

/* Whether /sys/fs/cgroup is cgroup v2 alone. */
bool cgroup_is_unified(void);

/*
 * Decides where the cgroup goes, and changes nothing. If a rootless container cannot have a cgroup, it
 * runs without one, but this fails if the config asks for limits or names a cgroup. It also fails if the cgroup is in
 * use. sandbox.limits.default_pids applies only if there is a cgroup and resources.pids sets no limit.
 * `owner` is the absolute path of the container's state directory, whose last component is its id.
 */
int cgroup_plan(struct cgroup *cgroup, const struct oci_config *config, const char *owner, enum cgroup_driver driver);

/* `devices` replaces the config's own device rules. A device that no rule allows is denied. */
int cgroup_create(struct cgroup *cgroup, const struct oci_config *config, struct oci_device_rules devices,
		  struct cgroup_entry *entry);

/* Opens the entry for an exec. `init` is the container's first process; `below` holds the values of exec's --cgroup. */
int cgroup_open(const struct cgroup *cgroup, pid_t init, struct strings below, struct cgroup_entry *entry);

/* Runs in the parent while the new process `pid` waits, and starts the systemd scope, which needs that pid. */
int cgroup_admit(struct cgroup *cgroup, const struct oci_config *config, struct oci_device_rules devices, pid_t pid);

/* Runs in the new process, which must have only one thread. It closes the entry. */
int cgroup_enter(struct cgroup_entry *entry);
void cgroup_entry_close(struct cgroup_entry *entry);

/* Changes only the limits that `resources` sets, and raises none above its ceiling. Device rules stay as they are. */
int cgroup_update(const struct cgroup *cgroup, const struct oci_resources *resources,
		  const struct oci_ceilings *ceilings);

/* Returns once the change has taken effect. */
int cgroup_freeze(const struct cgroup *cgroup, bool frozen);
bool cgroup_is_frozen(const struct cgroup *cgroup);

/* Lists the processes of the cgroup and of its sub-cgroups. */
struct pids LIST(pid_t);
int cgroup_processes(const struct cgroup *cgroup, struct pids *pids);

/* Signals every process. SIGKILL also thaws the cgroup, so that the signal takes effect. */
int cgroup_signal(const struct cgroup *cgroup, int signal);

/*
 * Kills the remaining processes, waits for them, and removes the cgroup. It succeeds if the cgroup is already partly or
 * wholly gone, and it leaves alone a cgroup that now belongs to another container.
 */
int cgroup_remove(const struct cgroup *cgroup);
