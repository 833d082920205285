/* Every sandbox has an audit log, which opens with the account of what the policy changed. */
#include "policy/kept.h"
#include "policy/rules.h"

int rule_audit(struct plan *plan)
{
	struct oci_audit *audit = &plan->config->sandbox.audit;

	audit->directory = kept_path(plan->jail ? KEPT_USER : KEPT_ENGINE, "audit");
	list_each (change, *plan->changes)
		list_push(&audit->changes, (struct oci_change){ change->key, change->layer, change->what });
	return audit->directory ? 0 : -1;
}
