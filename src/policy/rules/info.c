/* Lets a sandbox read the settings that decide what it is refused. They hold paths and hosts, and never a secret. */
#include "sandbox/info.h"

#include <unistd.h>

#include "linux/mount/options.h"
#include "policy/load/keys.h"
#include "policy/rules/mounts.h"
#include "util/text.h"

static const char *const explained_keys[] = { "root",    "project-mode", "ro",      "rw",    "mask", "unmask",
					      "protect", "unprotect",    "network", "allow", "deny", "host-port" };

static void add_key(struct oci_info *info, const struct policy *policy, const struct policy_key *key)
{
	const void *member = (const char *)policy + key->member;

	if (policy_key_is_list(key)) {
		list_each (value, *(const struct settings *)member)
			list_push(&info->settings, (struct oci_setting){ key->name, value->text, value->layer });
		return;
	}

	const struct setting *choice = member;
	list_push(&info->settings, (struct oci_setting){ key->name, policy_key_choices(key).items[choice->number],
							 choice->layer ?: policy->layer });
}

/* The mount point is never created on the host. In a writable root, which may become an image, only an agent gets it.
 */
static bool has_room(const struct plan *plan)
{
	const struct oci_mount *run = mounts_covering(plan->config->mounts, INFO_DIRECTORY);

	if (!run)
		return plan->policy->preset && !plan->config->root->readonly;
	return streq(run->destination, "/run") && !mount_is_bind(run) && !mount_is_read_only(run);
}

int rule_info(struct plan *plan)
{
	const struct strings options = strings_of("ro", "nosuid", "nodev");
	const struct policy *policy = plan->policy;
	struct oci_info *info = &plan->config->sandbox.info;
	struct oci_mounts *mounts = &plan->config->mounts;

	info->project = policy->project_directory;
	info->destination = plan->project_destination;
	array_each (name, explained_keys)
		add_key(info, policy, policy_key_find(*name));
	if (policy->lockdown)
		list_push(&info->settings, (struct oci_setting){ "profile", "lockdown", policy->lockdown });

	info->mounted = has_room(plan);
	if (!info->mounted)
		return 0;

	/* A program that is run from its build directory has no helper programs installed. */
	if (access(INFO_WHY_PROGRAM, X_OK) == 0)
		mounts_insert(mounts, (struct oci_mount){ INFO_WHY, "bind", INFO_WHY_PROGRAM, .options = options });
	mounts_insert(mounts, (struct oci_mount){ INFO_DIRECTORY, MOUNT_TYPE_STATE, INFO_STATE, .options = options });
	return 0;
}
