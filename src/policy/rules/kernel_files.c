/* Masks parts of /proc and /sys, and makes others read-only. Many of their files check for user 0, not a capability. */
#include "linux/mount/options.h"
#include "policy/rules/mounts.h"
#include "util/text.h"

static const char *const masked[] = {
	"/proc/acpi",
	"/proc/asound",
	"/proc/interrupts",
	"/proc/kcore",
	"/proc/keys",
	"/proc/latency_stats",
	"/proc/sched_debug",
	"/proc/scsi",
	"/proc/timer_list",
	"/proc/timer_stats",
	"/sys/firmware",
	"/sys/devices/virtual/powercap",
	NULL,
};

static const char *const read_only[] = {
	"/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys", "/proc/sysrq-trigger", NULL,
};

static void add_missing(struct plan *plan, struct strings *paths, const char *const *wanted, const char *how)
{
	struct strings added = { 0 };

	for (; *wanted; wanted++) {
		if (!strings_contain(*paths, *wanted)) {
			list_push(paths, *wanted);
			list_push(&added, *wanted);
		}
	}
	if (added.count)
		changes_add(plan->changes, "kernel-files", plan->policy->layer, "%s: %s", how,
			    strings_join(added, ", "));
}

/* The lists above only cover a proc that is mounted on /proc, so any other is made read-only as a whole. */
static bool controls_kernel(const struct oci_mount *mount)
{
	if (streq(mount->type, "proc"))
		return !streq(mount->destination, "/proc");
	return streq(mount->type, "sysfs") || streq(mount->type, "cgroup") || streq(mount->type, "cgroup2");
}

int rule_kernel_files(struct plan *plan)
{
	struct oci_config *config = plan->config;

	list_each (mount, config->mounts)
		if (controls_kernel(mount) && !mount_is_read_only(mount) && mount_make_read_only(mount))
			changes_add(plan->changes, "kernel-files", plan->policy->layer, "%s is read-only",
				    mount->destination);

	add_missing(plan, &config->linux.masked_paths, masked, "masked");
	add_missing(plan, &config->linux.readonly_paths, read_only, "read-only");
	return 0;
}
