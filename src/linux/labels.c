#include "linux/labels.h"

#include <errno.h>
#include <limits.h>
#include <selinux/selinux.h>

#include "linux/procfs.h"
#include "util/arena.h"
#include "util/text.h"

const char *labels_for_mounts(const struct oci_config *config)
{
	if (text_empty(config->linux.mount_label))
		return NULL;
	if (is_selinux_enabled() > 0)
		return config->linux.mount_label;

	warning("linux.mountLabel has no effect, as SELinux is off");
	return NULL;
}

/* Not setexeccon and its kin, which would go through whatever is at /proc. */
static int set_selinux(const char *attribute, const char *label)
{
	if (text_empty(label))
		return 0;
	if (is_selinux_enabled() <= 0)
		return fail("process.selinuxLabel is set, but SELinux is off on this host");
	if (procfs_write(arena_printf("thread-self/attr/%s", attribute), label) < 0)
		return fail_within("apply the SELinux label %s", label);
	return 0;
}

static bool apparmor_is_on(void)
{
	struct bytes label;

	/* These two say that the kernel lacks it, or has it off. Any other answer counts as on. */
	return file_read(procfs(), "self/attr/apparmor/current", PATH_MAX, &label) == 0 ||
	       (errno != ENOENT && errno != EINVAL);
}

int labels_check(const struct oci_config *config, struct oci_process *process)
{
	const char *profile = process->apparmor_profile;

	if (text_empty(profile) || apparmor_is_on())
		return 0;

	process->apparmor_profile = NULL;
	if (streq(profile, "unconfined"))
		return 0;
	if (config->sandbox.confine)
		return fail("the AppArmor profile %s cannot be applied, as AppArmor is off on this host", profile);
	warning("the AppArmor profile %s has no effect, as AppArmor is off on this host", profile);
	return 0;
}

static int set_apparmor(const char *profile)
{
	if (!text_empty(profile) &&
	    procfs_write("thread-self/attr/apparmor/exec", arena_printf("exec %s", profile)) < 0)
		return fail("the AppArmor profile %s cannot be applied; check that it is loaded", profile);
	return 0;
}

int labels_set_for_keyring(const struct oci_process *process)
{
	return set_selinux("keycreate", process->selinux_label);
}

int labels_set_for_exec(const struct oci_process *process)
{
	return set_selinux("exec", process->selinux_label) < 0 ? -1 : set_apparmor(process->apparmor_profile);
}
