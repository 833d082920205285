/*
 * Closes the network to all but what is allowed. The launcher then loads a firewall, and starts a gateway through it.
 */
#include "linux/mount/options.h"
#include "policy/host/writable.h"
#include "policy/load/egress.h"
#include "policy/rules/mounts.h"
#include "util/arena.h"
#include "util/path.h"

enum {
	/* A long list is cut short, so that it does not push the other changes out of the audit log. */
	LISTED_ENTRIES_MAX = 100,
	FORWARDED_PORTS_MAX = 128,
};

static void list_changes(struct plan *plan, const char *key, struct settings list, const char *what)
{
	for (size_t i = 0; i < list.count && i < LISTED_ENTRIES_MAX; i++)
		changes_add(plan->changes, key, list.items[i].layer, "%s %s", list.items[i].text, what);
	if (list.count > LISTED_ENTRIES_MAX)
		changes_add(plan->changes, key, list.items[LISTED_ENTRIES_MAX].layer, "and %zu more",
			    list.count - LISTED_ENTRIES_MAX);
}

/* An open network has no gateway, so this refuses the keys that need one. An open jail shares the host's loopback. */
static int leave_open(struct plan *plan)
{
	const struct policy *policy = plan->policy;

	if (policy->deny.count)
		return fail("deny cannot be enforced with network=open; use network=none with allow");
	if (policy->host_port.count && !plan->jail)
		return fail(
			"host-port needs network=none; with an open network, use the engine's own name for the host");
	list_each (value, policy->publish)
		if (plan->jail && published_port_of(value).host_port != published_port_of(value).port)
			return fail("publish %s needs network=none; an open jail listens on the host itself",
				    value->text);

	changes_add(plan->changes, "network", policy->network.layer, "the network is open");
	return 0;
}

static int add_ports(const struct policy *policy, struct oci_gateway *gateway)
{
	struct strings host_ports = settings_texts(policy->host_port);

	if (policy->publish.count + host_ports.count > FORWARDED_PORTS_MAX)
		return fail("publish and host-port take at most %d ports", FORWARDED_PORTS_MAX);

	strings_sort_unique(&host_ports);
	list_each (text, host_ports)
		list_push(&gateway->host_ports, (uint16_t)settings_find(policy->host_port, *text)->number);

	list_each (value, policy->publish) {
		struct oci_published_port port = published_port_of(value);

		if (strings_contain(host_ports, arena_printf("%u", port.port)))
			return fail("port %u cannot be both published and a host-port", port.port);
		if (value == settings_find(policy->publish, value->text))
			list_push(&gateway->publish, port);
	}
	return 0;
}

/* The host's file that is bound at `destination`, unless the container could write it and so redirect an allowed name.
 */
static const char *trusted_source(struct oci_mounts mounts, struct strings writable, const char *destination)
{
	const struct oci_mount *file = mounts_at(mounts, destination);

	if (!file || !mount_is_bind(file) || write_access_any(writable, &(struct host_path){ .real = file->source }))
		return NULL;
	return file->source;
}

static int add_resolver_files(struct oci_mounts mounts, struct oci_gateway *gateway)
{
	struct strings writable = { 0 };

	if (writable_by_mounts(mounts, &writable) < 0)
		return -1;
	gateway->resolv_conf = trusted_source(mounts, writable, "/etc/resolv.conf");
	gateway->hosts = trusted_source(mounts, writable, "/etc/hosts");
	if (!gateway->resolv_conf && mounts_at(mounts, "/etc/resolv.conf") && oci_rules_allow_any(&gateway->rules))
		return fail("the container could write its /etc/resolv.conf, and so choose where an allowed name "
			    "leads; bind it read-only, from outside every writable volume");
	return 0;
}

static int add_grants(struct plan *plan, struct oci_gateway *gateway)
{
	const struct policy *policy = plan->policy;

	if (egress_rules(settings_texts(policy->allow), settings_texts(policy->deny), &gateway->rules) < 0 ||
	    add_ports(policy, gateway) < 0 || (!plan->jail && add_resolver_files(plan->config->mounts, gateway) < 0))
		return -1;

	gateway->rules.any_public = plan->learns;
	if (plan->learns)
		changes_add(plan->changes, "allow", "flag", "every public host may be reached, for --learn");
	list_changes(plan, "allow", policy->allow, "may be reached");
	list_changes(plan, "deny", policy->deny, "may not be reached");
	list_changes(plan, "publish", policy->publish, "leads from the host's loopback into the sandbox");
	list_changes(plan, "host-port", policy->host_port, "leads from the sandbox's loopback to the host's");
	return 0;
}

/* A check for updates would be refused, and so reported, after every command. The key `env` overrides these. */
static void turn_off_update_checks(struct plan *plan)
{
	static const struct json_pair switches[] = {
		{ "NPM_CONFIG_UPDATE_NOTIFIER", "false" }, /* npm and pnpm */
		{ "NO_UPDATE_NOTIFIER", "1" },             /* the many npm packages that use update-notifier */
		{ "PIP_DISABLE_PIP_VERSION_CHECK", "1" },
	};

	array_each (variable, switches)
		if (!strings_value(plan->config->process->env, variable->key))
			plan_set_variable(plan, variable->key, variable->value);
}

int rule_network(struct plan *plan)
{
	const struct setting *network = &plan->policy->network;
	struct oci_sandbox *sandbox = &plan->config->sandbox;

	if (plan->learns && (network->number == NETWORK_OPEN || plan->policy->lockdown))
		return fail("--learn needs a gateway that may allow hosts; use it without lockdown and network=open");
	if (network->number == NETWORK_OPEN)
		return leave_open(plan);

	struct oci_gateway *gateway = arena_new(struct oci_gateway);
	gateway->dials_from_host = plan->jail;
	gateway->loopback_only = plan->jail;
	gateway->reports_refusals = plan->jail;
	gateway->sealed = plan->policy->lockdown != NULL;
	changes_add(plan->changes, "network", network->layer, "no connection leaves the sandbox%s",
		    !gateway->sealed && plan->policy->allow.count ? " unless it is allowed" : "");
	if (!gateway->sealed && add_grants(plan, gateway) < 0)
		return -1;

	if (gateway->reports_refusals)
		turn_off_update_checks(plan);

	/* A jail's network namespace has no route out, so its firewall is only needed to redirect to the gateway. */
	sandbox->firewall = !plan->jail || oci_rules_allow_any(&gateway->rules);
	sandbox->gateway = gateway;
	return 0;
}
