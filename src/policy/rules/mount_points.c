/* The launcher creates a missing mount point or working directory. This refuses one that would lie in a project. */
#include "linux/mount/options.h"
#include "policy/rules/mounts.h"
#include "util/look.h"
#include "util/path.h"

/* Sets *missing to the host path that would be created in a project for `place` once `mounts` are made, or to NULL. */
static int find_missing(const struct plan *plan, struct oci_mounts mounts, const char *place, const char **missing)
{
	const struct oci_mount *covering = mounts_covering(mounts, place);

	*missing = NULL;
	if (!covering || !covering->source || !(mount_is_bind(covering) || mount_options_parse(covering).layer))
		return 0;

	const char *rest = path_below(place, covering->destination);
	const char *path = path_join(covering->source, rest);
	if (!*rest || !policy_projects_hold(plan->policy, path))
		return 0;

	int found = look_status(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
	if (found == 0)
		*missing = path;
	return found;
}

int rule_mount_points(struct plan *plan)
{
	const struct oci_mounts all = plan->config->mounts;
	const char *cwd = plan->config->process->cwd, *missing;

	if (!plan->policy->projects.count)
		return 0;

	for (struct oci_mounts earlier = { .items = all.items }; earlier.count < all.count; earlier.count++) {
		const char *destination = all.items[earlier.count].destination;

		if (find_missing(plan, earlier, destination, &missing) < 0)
			return -1;
		if (missing)
			return fail("the mount at %s needs %s, and agent-runc creates nothing in a project; create it, "
				    "or remove that volume",
				    destination, missing);
	}

	if (find_missing(plan, all, path_clean(cwd ?: "/"), &missing) < 0)
		return -1;
	if (missing)
		return fail("the working directory %s, which may be the image's WORKDIR, needs %s, and agent-runc "
			    "creates nothing in a project; create it, or pass another with -w",
			    cwd, missing);
	return 0;
}
