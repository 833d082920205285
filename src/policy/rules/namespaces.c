/* A container shares no namespace with the host, whether it leaves one out or names the host's by a path. */
#include "policy/rules/rules.h"
#include "util/arena.h"
#include "util/file.h"
#include "util/text.h"

static const struct namespace_rule {
	const char *type, *in_proc;
	const char *permit;
	bool follows_network; /* Kubernetes shares the host's name along with its network */
} namespace_rules[] = {
	{ "network", "net", NULL, true },
	{ "pid", "pid", "host-pid", false },
	{ "ipc", "ipc", "host-ipc", false },
	{ "uts", "uts", "host-uts", true },
};

static const struct oci_namespace *namespace_of(const struct oci_config *config, const char *type)
{
	list_each (namespace, config->linux.namespaces)
		if (streq(namespace->type, type))
			return namespace;
	return NULL;
}

static bool is_namespace_of(const char *process, const char *name, const struct stat *joined)
{
	struct stat own;

	return file_status(AT_FDCWD, arena_printf("/proc/%s/ns/%s", process, name), &own, 0) == 0 &&
	       own.st_dev == joined->st_dev && own.st_ino == joined->st_ino;
}

static bool is_the_hosts(const struct oci_namespace *namespace, const char *in_proc)
{
	struct stat joined;

	if (!namespace)
		return true;

	/* What cannot be looked at cannot be joined either. */
	return !text_empty(namespace->path) && file_status(AT_FDCWD, namespace->path, &joined, 0) == 0 &&
	       (is_namespace_of("self", in_proc, &joined) || is_namespace_of("1", in_proc, &joined));
}

int rule_namespaces(struct plan *plan)
{
	const struct oci_namespace *mount = namespace_of(plan->config, "mount");
	bool open = plan->policy->network.number == NETWORK_OPEN;

	if (plan->policy->isolation.number == ISOLATION_VM)
		return fail("isolation=vm (%s) is not available under an engine; use \"agent-runc jail\"",
			    plan->policy->isolation.layer);
	if (!mount || !text_empty(mount->path))
		return fail("refusing a container with no mount namespace of its own, which no key permits; add one, "
			    "or use the runtime agent-runc-oci");

	array_each (rule, namespace_rules) {
		if ((open && rule->follows_network) || plan_permits(plan, rule->permit) ||
		    !is_the_hosts(namespace_of(plan->config, rule->type), rule->in_proc))
			continue;
		return fail("refusing to share the host's %s namespace; remove that option, " REMEDY, rule->type,
			    rule->permit ? arena_printf("permit=%s", rule->permit) : "network=open");
	}
	return 0;
}
