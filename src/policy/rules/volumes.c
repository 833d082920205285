/* Leaves out the volumes that an image's VOLUME asks for, since each would be a place to write with no cap. */
#include "linux/mount/options.h"
#include "policy/rules/mounts.h"
#include "util/path.h"
#include "util/text.h"

static bool is_of_image(const struct plan *plan, const struct oci_mount *mount)
{
	list_each (bind, plan->binds)
		if (bind->mount == mount)
			return bind->of_image;
	return false;
}

/* Such a volume, as at node_modules in a project, takes only writes that would have reached the host's disk anyway. */
static bool lies_in_writable_bind(const struct plan *plan, struct oci_mounts earlier, const char *place)
{
	const struct oci_mount *covering = mounts_covering(earlier, place);

	/* The project's bind is not among the mounts yet, because rule_project runs later. */
	if (plan->policy->project_directory && plan->project_is_workdir && path_below(place, plan->project_destination))
		return !streq(place, plan->project_destination) &&
		       plan->policy->project_mode.number != PROJECT_READ_ONLY;
	return covering && mount_is_bind(covering) && !mount_is_read_only(covering) && !path_below(place, "/dev");
}

static void report_left_out(struct plan *plan, const char *place)
{
	changes_add(plan->changes, "root", plan->policy->root.layer, "the unnamed volume at %s is left out", place);
	warning("the unnamed volume at %s is left out, since an image can ask for one; to keep files there, name it, "
		"as in -v NAME:%s",
		place, place);
}

int rule_volumes(struct plan *plan)
{
	struct oci_mounts kept = { 0 };

	if (plan->policy->root.number == ROOT_WRITABLE)
		return 0;

	list_each (mount, plan->config->mounts) {
		const char *place = mount->destination;

		if (is_of_image(plan, mount)) {
			if (!lies_in_writable_bind(plan, kept, place)) {
				report_left_out(plan, place);
				continue;
			}
			list_push(&mount->options, "x-nofollow");
		}
		list_push(&kept, *mount);
	}
	plan->config->mounts = kept;
	return 0;
}
