/* The rules that refuse_disk an engine's requests for direct access to the host: privilege, its namespaces and its
 * disks. */
#include <sys/sysmacros.h>

#include "libocispec/annotations.h"
#include "policy/rules/rules.h"
#include "util/arena.h"
#include "util/look.h"
#include "util/path.h"
#include "util/text.h"

enum {
	/* Engines grant 11 or 14 capabilities by default, and --privileged grants all that the kernel has. */
	NEARLY_ALL_CAPABILITIES = 32
};

/* The other rules would silently take all privilege away, so whoever asked for it is told instead. */
int rule_privileged(struct plan *plan)
{
	const struct oci_config *config = plan->config;
	const struct oci_capabilities *capabilities = config->process->capabilities;

	/* --cap-add=ALL also grants every capability, but unlike --privileged it keeps the masked paths. */
	if (!capabilities || capabilities->bounding.count < NEARLY_ALL_CAPABILITIES ||
	    config->linux.masked_paths.count || plan_permits(plan, "privileged"))
		return 0;
	return fail("refusing a privileged container; remove that option, " REMEDY, "permit=privileged");
}

/*
 * The caller's supplementary groups can open more of the host's files and devices. An image can ask for them with the
 * same annotation as --group-add keep-groups, so only the policy may grant them.
 */
int rule_groups(struct plan *plan)
{
	if (!oci_keeps_groups(plan->config) || plan_permits(plan, "keep-groups"))
		return 0;
	return fail("refusing to keep the host's groups (--group-add keep-groups, or the annotation "
		    "run.oci.keep_original_groups); remove that option, " REMEDY,
		    "permit=keep-groups");
}

static const struct namespace_rule {
	const char *type, *in_proc;
	const char *permit;
	bool follows_network; /* Kubernetes' hostNetwork shares the host name too */
} namespace_rules[] = {
	{ "network", "net", NULL, true },
	{ "pid", "pid", "host-pid", false },
	{ "ipc", "ipc", "host-ipc", false },
	{ "uts", "uts", "host-uts", true },
};

static const struct oci_namespace *namespace_of(const struct oci_config *config, const char *type)
{
	list_each (namespace, config->linux.namespaces)
		if (streq(namespace->type, type))
			return namespace;
	return NULL;
}

/* A container is in the host's namespace if it asks for none, or names the host's by a path. Returns 1, 0 or -1. */
static int is_the_hosts(const struct oci_namespace *namespace, const char *in_proc)
{
	static const char *const host_processes[] = { "self", "1" };
	struct stat joined, own;

	if (!namespace)
		return 1;
	if (text_empty(namespace->path))
		return 0;

	/* A namespace that cannot be looked at cannot be joined either, which the launcher will report. */
	int found = look_status(AT_FDCWD, namespace->path, &joined, 0);
	if (found <= 0)
		return found;

	array_each (process, host_processes) {
		found = look_status(AT_FDCWD, arena_printf("/proc/%s/ns/%s", *process, in_proc), &own, 0);
		if (found < 0)
			return -1;
		if (found && own.st_dev == joined.st_dev && own.st_ino == joined.st_ino)
			return 1;
	}
	return 0;
}

int rule_namespaces(struct plan *plan)
{
	const struct oci_namespace *mount = namespace_of(plan->config, "mount");
	bool open = plan->policy->network.number == NETWORK_OPEN;

	if (plan->policy->isolation.number == ISOLATION_VM)
		return fail("isolation=vm (%s) is not available under an engine; use \"agent-runc jail\"",
			    plan->policy->isolation.layer);
	if (!mount || !text_empty(mount->path))
		return fail("refusing a container with no mount namespace of its own, which no key permits; add one, "
			    "or use the runtime agent-runc-oci");

	array_each (rule, namespace_rules) {
		if ((open && rule->follows_network) || plan_permits(plan, rule->permit))
			continue;

		int shared = is_the_hosts(namespace_of(plan->config, rule->type), rule->in_proc);
		if (shared < 0)
			return -1;
		if (shared)
			return fail("refusing to share the host's %s namespace; remove that option, " REMEDY,
				    rule->type,
				    rule->permit ? arena_printf("permit=%s", rule->permit) : "network=open");
	}
	return 0;
}

/*
 * Some character devices pass raw commands to a disk. Their numbers vary, and the user chooses a device's name in the
 * container, so sysfs is asked for the class. The name serves where there is no sysfs. Returns 1, 0 or -1.
 */
static int is_disk(bool block, dev_t number, const char *path)
{
	enum {
		SCSI_GENERIC = 21
	};
	const char *class;

	if (block || major(number) == SCSI_GENERIC || text_after(path_name(path), "nvme"))
		return 1;

	int found = look_real(arena_printf("/sys/dev/char/%u:%u/subsystem", major(number), minor(number)), &class);
	if (found <= 0)
		return found;
	return strings_contain(strings_of("nvme", "nvme-generic", "bsg", "mtd"), path_name(class));
}

static int refuse_disk(const char *path)
{
	return fail("refusing the host's disk %s; remove that device, " REMEDY, path, arena_printf("rw=%s", path));
}

/* Whether `rw` lists the device. Numbers are compared, since the container may have another name for it. */
static bool is_listed(const struct policy *policy, dev_t number)
{
	struct stat status;

	list_each (listed, policy->rw)
		if (stat(listed->text, &status) == 0 && status.st_rdev == number)
			return true;
	return false;
}

/* A cgroup rule alone opens a disk, since the image can bring the device node. */
static int check_device_rule(const struct policy *policy, const struct oci_device_rule *rule)
{
	bool any = !rule->major.set || rule->major.value < 0 || !rule->minor.set || rule->minor.value < 0;
	dev_t number = makedev((unsigned)rule->major.value, (unsigned)rule->minor.value);

	if (!rule->allow || streq(rule->type, "c") || (rule->access && !strpbrk(rule->access, "rw")))
		return 0;
	if (any)
		return fail("refusing a device rule that opens the host's disks; remove it, " REMEDY,
			    "permit=privileged");
	return is_listed(policy, number) ? 0
					 : refuse_disk(arena_printf("/dev/block/%u:%u", major(number), minor(number)));
}

static int check_device(const struct policy *policy, bool block, dev_t number, const char *path)
{
	int disk = is_disk(block, number, path);

	if (disk <= 0)
		return disk;
	return is_listed(policy, number) ? 0 : refuse_disk(path);
}

/* A disk holds every file of the host. It can arrive as a device, as a bind of one, or as a cgroup rule. */
int rule_disks(struct plan *plan)
{
	if (plan_permits(plan, "privileged"))
		return 0;

	list_each (device, plan->config->linux.devices) {
		dev_t number = makedev((unsigned)device->major, (unsigned)device->minor);

		if (check_device(plan->policy, streq(device->type, "b"), number, device->path) < 0)
			return -1;
	}

	/* A read-only bind counts too, since it does not stop a write to a device. */
	list_each (bind, plan->binds) {
		const struct stat *status = &bind->source.status;

		if (status->st_rdev &&
		    check_device(plan->policy, S_ISBLK(status->st_mode), status->st_rdev, bind->source.real) < 0)
			return -1;
	}

	list_each (rule, plan->config->linux.resources.devices)
		if (check_device_rule(plan->policy, rule) < 0)
			return -1;
	return 0;
}
