/* No egress: the launcher loads rules into the container's own network namespace. */
#include "policy/rules.h"

int rule_firewall(struct plan *plan)
{
	const struct setting *network = &plan->policy->network;
	bool closed = network->number == NETWORK_NONE;

	/* A jail's network namespace has only loopback. */
	plan->config->sandbox.firewall = closed && !plan->jail;
	changes_add(plan->changes, "network", network->layer,
		    closed ? "no connection leaves the sandbox" : "the network is open");
	return 0;
}
