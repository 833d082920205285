/* A disk holds every file of the host. It can arrive as a device, as a bind of one, or as a cgroup rule. */
#include <sys/sysmacros.h>

#include "policy/rules/rules.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

static bool is_disk(bool block, dev_t number, const char *path)
{
	enum {
		SCSI_GENERIC = 21
	};

	/* These two character devices pass raw commands to a disk. */
	return block || major(number) == SCSI_GENERIC || text_after(path_name(path), "nvme");
}

static int refuse(const char *path)
{
	return fail("refusing the host's disk %s; remove that device, " REMEDY, path, arena_printf("rw=%s", path));
}

/* The container may know the device by another name than the host does. */
static bool is_listed(const struct policy *policy, dev_t number)
{
	struct stat status;

	list_each (listed, policy->rw)
		if (stat(listed->text, &status) == 0 && status.st_rdev == number)
			return true;
	return false;
}

/* The image can bring the node that such a rule opens. */
static int check_rule(const struct policy *policy, const struct oci_device_rule *rule)
{
	bool any = !rule->major.set || rule->major.value < 0 || !rule->minor.set || rule->minor.value < 0;
	dev_t number = makedev((unsigned)rule->major.value, (unsigned)rule->minor.value);

	if (!rule->allow || streq(rule->type, "c") || (rule->access && !strpbrk(rule->access, "rw")))
		return 0;
	if (any)
		return fail("refusing a device rule that opens the host's disks; remove it, " REMEDY,
			    "permit=privileged");
	return is_listed(policy, number) ? 0 : refuse(arena_printf("/dev/block/%u:%u", major(number), minor(number)));
}

int rule_disks(struct plan *plan)
{
	if (plan_permits(plan, "privileged"))
		return 0;

	list_each (device, plan->config->linux.devices) {
		dev_t number = makedev((unsigned)device->major, (unsigned)device->minor);

		if (is_disk(streq(device->type, "b"), number, device->path) && !is_listed(plan->policy, number))
			return refuse(device->path);
	}

	list_each (bind, plan->binds) {
		const struct stat *status = &bind->source.status;

		/* A read-only mount does not stop a write to a device. */
		if (status->st_rdev && is_disk(S_ISBLK(status->st_mode), status->st_rdev, bind->source.real) &&
		    !is_listed(plan->policy, status->st_rdev))
			return refuse(bind->source.real);
	}

	list_each (rule, plan->config->linux.resources.devices)
		if (check_rule(plan->policy, rule) < 0)
			return -1;
	return 0;
}
