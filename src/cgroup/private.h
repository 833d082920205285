/* What the files of src/cgroup share. Each part is defined in the file that its heading names. */
#pragma once

#include <linux/bpf.h>

#include "cgroup/cgroup.h"

/* host.c: the host's cgroup hierarchies, and our rights over them. */

#define CGROUP_ROOT "/sys/fs/cgroup"

struct cgroup_dirs LIST(struct cgroup_dir);

/* Whether we are root of the whole machine, not just of a user namespace. */
bool we_are_host_root(void);

/* The user whose systemd manager serves us, or 0 for the system's. */
int host_manager_user(uid_t *user);

/* The mounted hierarchies, each with the cgroup of `pid` (0 for ourselves) as a path from its root. */
int host_hierarchies(pid_t pid, struct cgroup_dirs *hierarchies);

/* The absolute path of a cgroup in the hierarchy of that name. */
char *host_path(const char *hierarchy, const char *cgroup);

/* dir.c: a cgroup's directories and the control files in them. */

/* Whether the directory is in the v2 hierarchy, which a hybrid host has too. */
bool dir_is_v2(const struct cgroup_dir *dir);
bool dir_has_controller(const struct cgroup_dir *dir, const char *controller);

/* The directory where a control file such as "pids.max" belongs, or NULL. */
const struct cgroup_dir *dir_for_file(const struct cgroup *cgroup, const char *file);

/*
 * The directory through which processes are listed, frozen and killed, or NULL without a cgroup. It is the
 * v2 one wherever there is one, since only v2 tells when such a change is done.
 */
const struct cgroup_dir *dir_main(const struct cgroup *cgroup);

/* The controller that a file belongs to, such as "pids" for "pids.max". */
const char *control_controller(const char *file);

/* A control file's text, without the last newline. */
const char *control_read(int at, const char *path);

/* The text of one of the cgroup's control files, from whichever hierarchy has it. */
const char *control_get(const struct cgroup *cgroup, const char *file);

/* The number in `text`, or after `key` in its "KEY NUMBER" lines. "max" gives UINT64_MAX, and no number gives 0. */
uint64_t control_number(const char *text, const char *key);

/* Waits until cgroup.events in the v2 directory `path` gives `key` that value, or the directory is gone. */
int control_await(const char *path, const char *key, uint64_t value);

enum {
	CGROUP_WAIT_SECONDS = 20
};

/*
 * owner.c: which container owns a cgroup. Two configs can name one cgroup, and a stopped container's empty cgroup looks
 * free, so that deleting one container would kill another. Each container therefore marks its cgroup with the path of
 * its state directory, in an extended attribute, and kills only where it finds that mark.
 */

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

/* limits.c: translates the spec's resources into values for control files. */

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

/* devices.c: which devices a container may use. */

enum {
	DEVICE_ANY = -1,
	DEVICE_ACCESS_ALL = BPF_DEVCG_ACC_READ | BPF_DEVCG_ACC_WRITE | BPF_DEVCG_ACC_MKNOD,
	DEVICE_RULES_MAX = 2048,
};

struct device_rule {
	bool allow;
	char type;            /* 'b' or 'c' */
	int32_t major, minor; /* or DEVICE_ANY */
	int32_t access;       /* BPF_DEVCG_ACC_* */
};

/* For each kind of access, the last rule that matches decides. */
struct device_policy {
	bool allow_by_default;
	struct LIST(struct device_rule) rules;
};

/* Checks the rules, and keeps only those that make a difference. A device that no rule allows is denied. */
int devices_fold(struct oci_device_rules rules, struct device_policy *policy);

/* The rule's access as letters, such as "rw". */
const char *devices_access_text(const struct device_rule *rule);

/* The policy as a program of type BPF_PROG_TYPE_CGROUP_DEVICE. */
struct device_program LIST(struct bpf_insn);
struct device_program devices_compile(const struct device_policy *policy);

/* Enforce the policy on the cgroup directory `path`. */
int devices_apply_v1(const char *path, const struct device_policy *policy);
int devices_apply_v2(const char *path, const struct device_policy *policy);

/* properties.c: properties of a systemd unit, as the arguments that agent-runc-systemd takes. */

void properties_add(struct strings *args, const char *name, const char *type, const char *value);

/* Settings that systemd has no property for are left out, since systemd never resets their files. */
int properties_of_settings(struct strings *args, struct settings settings);
void properties_of_devices(struct strings *args, const struct device_policy *policy);

/* Reads "org.systemd.property.NAME" annotations, in GVariant's syntax, and refuses those that could act on the host. */
int properties_of_annotations(struct strings *args, struct json_map annotations);

/*
 * systemd.c: the systemd driver: the cgroup is a transient scope. Limits go to systemd as properties of the unit, since
 * it would otherwise undo them at its next reload.
 */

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
