/* Every sandbox has an audit log, which opens with the account of what the policy changed. */
#include "linux/mount/options.h"
#include "policy/rules/rules.h"
#include "util/path.h"

/* Keys may give a sandbox a directory above the kept data, but never the record of what it does. */
static void hide(struct plan *plan, const char *directory)
{
	struct host_path kept;

	(void)host_path_inspect(directory, &kept);
	list_each (mount, plan->config->mounts) {
		const char *rest = mount_is_bind(mount) && mount->source ? path_below(kept.real, mount->source) : NULL;

		if (rest)
			list_push(&plan->config->linux.masked_paths, path_join(mount->destination, rest));
	}
}

int rule_audit(struct plan *plan)
{
	struct oci_audit *audit = &plan->config->sandbox.audit;

	audit->directory = plan_kept_path(plan, "audit");
	if (!audit->directory)
		return -1;

	hide(plan, path_parent(audit->directory));
	hide(plan, audit->directory);
	list_each (change, *plan->changes)
		list_push(&audit->changes, (struct oci_change){ change->key, change->layer, change->what });
	return 0;
}
