/* Every sandbox has an audit log, which starts with the list of what the policy changed. */
#include "linux/mount/options.h"
#include "policy/rules/rules.h"
#include "util/path.h"

/* `ro` or `rw` may bind a parent of the state directory, but a sandbox must never reach its own audit log. */
static int hide(struct plan *plan, const char *directory)
{
	struct host_path kept;

	if (host_path_look(directory, &kept) < 0)
		return -1;
	list_each (mount, plan->config->mounts) {
		const char *rest = mount_is_bind(mount) && mount->source ? path_below(kept.real, mount->source) : NULL;

		if (rest)
			list_push(&plan->config->linux.masked_paths, path_join(mount->destination, rest));
	}
	return 0;
}

int rule_audit(struct plan *plan)
{
	struct oci_audit *audit = &plan->config->sandbox.audit;
	const char *owners = plan->config->sandbox.engine_user.directory;

	audit->directory = plan_kept_path(plan, "audit");
	if (!audit->directory)
		return -1;

	if (hide(plan, path_parent(audit->directory)) < 0 || hide(plan, audit->directory) < 0)
		return -1;
	if (owners && hide(plan, owners) < 0)
		return -1;
	list_each (change, *plan->changes)
		list_push(&audit->changes, (struct oci_change){ change->key, change->layer, change->what });
	return 0;
}
