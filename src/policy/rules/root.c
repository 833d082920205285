/* Makes the root read-only or copy-on-write, as the key `root` says. An engine's request for read-only always wins. */
#include "linux/mount/options.h"
#include "policy/rules/mounts.h"

static void make_ephemeral(struct plan *plan)
{
	const struct policy *policy = plan->policy;
	struct oci_mount overlay = {
		.destination = "/",
		.type = "scratch",
		.options = mount_tmpfs_caps(policy->scratch_size.number),
	};

	mounts_insert(&plan->config->mounts, overlay);
	changes_add(plan->changes, "root", policy->root.layer,
		    "the root is copy-on-write, holds at most %s more, and is dropped at exit",
		    policy->scratch_size.text);
}

static void make_read_only(struct plan *plan)
{
	struct oci_config *config = plan->config;
	struct oci_mount *top = mounts_at(config->mounts, "/"), *dev = mounts_at(config->mounts, "/dev");
	const char *layer = plan->policy->root.layer;

	if (!config->root->readonly)
		changes_add(plan->changes, "root", layer, "the root is read-only");
	config->root->readonly = true;

	/* A volume at "/" becomes the root, and like any root it must first take the other mounts' mount points. */
	if (top && mount_make_read_only(top))
		list_push(&top->options, "x-read-only-later");

	/* Devices, /dev/shm and /dev/pts can still be written. */
	if (dev && !mount_is_bind(dev) && mount_make_read_only(dev))
		changes_add(plan->changes, "root", layer, "/dev is read-only");
}

int rule_root(struct plan *plan)
{
	uint64_t mode = plan->policy->root.number;

	if (mode == ROOT_READ_ONLY || plan->config->root->readonly)
		make_read_only(plan);
	else if (mode == ROOT_EPHEMERAL)
		make_ephemeral(plan);
	return 0;
}
