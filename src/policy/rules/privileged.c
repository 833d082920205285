/* The other rules would strip a privileged container bare, so whoever asked for one is told instead. */
#include "policy/rules/rules.h"

enum {
	/* Engines grant 11 or 14 by default, and --privileged all that the machine has. */
	NEARLY_ALL_CAPABILITIES = 32
};

int rule_privileged(struct plan *plan)
{
	const struct oci_config *config = plan->config;
	const struct oci_capabilities *capabilities = config->process->capabilities;

	/* --cap-add=ALL leaves the masks in place. */
	if (!capabilities || capabilities->bounding.count < NEARLY_ALL_CAPABILITIES ||
	    config->linux.masked_paths.count || plan_permits(plan, "privileged"))
		return 0;
	return fail("refusing a privileged container; remove that option, " REMEDY, "permit=privileged");
}
