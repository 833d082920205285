/* The launcher creates a mount point or a working directory that is missing, but nothing is created in a project. */
#include <errno.h>

#include "linux/mount/options.h"
#include "policy/rules/mounts.h"
#include "util/file.h"
#include "util/path.h"
#include "util/text.h"

/* The host's path that would be created in a project for `place`, once `mounts` are made. NULL if there is none. */
static const char *missing_in_project(const struct plan *plan, struct oci_mounts mounts, const char *place)
{
	const struct oci_mount *covering = mounts_covering(mounts, place);
	struct stat status;

	if (!covering || !covering->source || !(mount_is_bind(covering) || mount_options_parse(covering).layer))
		return NULL;

	const char *rest = path_below(place, covering->destination);
	const char *path = path_join(covering->source, rest);
	return *rest && policy_projects_hold(plan->policy, path) &&
			       file_status(AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) < 0 && errno == ENOENT
		       ? path
		       : NULL;
}

int rule_mount_points(struct plan *plan)
{
	const struct oci_mounts all = plan->config->mounts;
	const char *cwd = plan->config->process->cwd, *missing;

	if (!plan->policy->projects.count)
		return 0;

	for (struct oci_mounts earlier = { .items = all.items }; earlier.count < all.count; earlier.count++) {
		const struct oci_mount *mount = &all.items[earlier.count];

		if ((missing = missing_in_project(plan, earlier, mount->destination)) &&
		    !(mount_options_parse(mount).traits & MOUNT_EXISTING))
			return fail("the mount at %s needs %s, and agent-runc creates nothing in a project; create it, "
				    "or remove that volume",
				    mount->destination, missing);
	}
	if (cwd && (missing = missing_in_project(plan, all, path_clean(cwd))))
		return fail("the working directory %s, which may be the image's WORKDIR, needs %s, and agent-runc "
			    "creates nothing in a project; create it, or pass another with -w",
			    cwd, missing);
	return 0;
}
