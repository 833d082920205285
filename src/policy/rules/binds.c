/* An engine's binds expose nothing sensitive, and are mounted from the very paths that were checked. */
#include "linux/mount/options.h"
#include "policy/rules/listed.h"
#include "policy/rules/mounts.h"
#include "util/path.h"
#include "util/text.h"

static const char *const engine_made_files[] = { "/etc/hostname", "/etc/hosts",     "/etc/resolv.conf",  "/etc/passwd",
						 "/etc/group",    "/etc/localtime", "/run/.containerenv" };

static bool is_engine_made_file(const struct engine_bind *bind)
{
	array_each (path, engine_made_files)
		if (bind->storage && streq(bind->destination, *path))
			return true;
	return false;
}

/* What an engine makes for each container needs no look, but a volume or a subPath may stand for anything. */
static bool is_routine(const struct engine_bind *bind)
{
	return bind->storage && !text_ends_with(bind->source.real, "/_data") &&
	       !strstr(bind->source.real, "/volume-subpaths/");
}

/* The key and the layer that want it read-only. The key is NULL if none does. */
static struct policy_change who_wants_read_only(const struct plan *plan, const struct engine_bind *bind)
{
	const struct policy *policy = plan->policy;

	/* Podman's and Kubernetes' /dev/shm is a bind of a small tmpfs. */
	if (bind->storage && streq(bind->destination, "/dev/shm"))
		return (struct policy_change){ 0 };

	if (policy->lockdown)
		return (struct policy_change){ .key = "binds", .layer = policy->lockdown };
	if (is_engine_made_file(bind) || path_below(bind->source.real, "/sys"))
		return (struct policy_change){ .key = "binds", .layer = policy->layer };
	if (policy->project_mode.number == PROJECT_READ_ONLY && policy_projects_hold(policy, bind->source.real))
		return (struct policy_change){ .key = "project-mode", .layer = policy->project_mode.layer };
	return (struct policy_change){ 0 };
}

int rule_binds(struct plan *plan)
{
	list_each (bind, plan->binds) {
		struct policy_change who = who_wants_read_only(plan, bind);
		struct oci_mount *mount = bind->mount;
		bool writable = !who.key && !mount_is_read_only(mount);

		if (mount_check_links(plan->policy, &bind->source) < 0 ||
		    (!is_routine(bind) && listed_or_harmless(plan, &bind->source, writable) < 0))
			return -1;

		/* An engine's own "ro" leaves what is mounted below the source writable. */
		if (!writable && mount_make_read_only(mount))
			changes_add(plan->changes, who.key, who.layer, "%s is read-only", bind->destination);

		mount->source = bind->source.real;
		list_push(&mount->options, "x-resolved");
	}
	return 0;
}
