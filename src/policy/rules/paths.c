/* Binds the paths that the keys `ro` and `rw` list. Each has the same name in the sandbox as on the host. */
#include "linux/labels.h"
#include "policy/rules/mounts.h"
#include "util/text.h"

/* If the engine already binds the path, the key served only to permit that bind. */
static bool engine_brings(const struct plan *plan, const struct host_path *path)
{
	if (plan->jail)
		return false;

	list_each (bind, plan->binds)
		if (!bind->of_image &&
		    (streq(bind->source.real, path->real) || streq(bind->destination, path->written)))
			return true;
	list_each (device, plan->config->linux.devices)
		if (streq(device->path, path->written))
			return true;
	return false;
}

static int bind_listed(struct plan *plan, const char *key, const struct setting *listed)
{
	bool writable = streq(key, "rw");
	struct host_path path;

	if (host_path_inspect(listed->text, &path) < 0 || mount_check_links(plan->policy, &path) < 0)
		return -1;
	if (!host_path_exists(&path))
		return fail("%s=%s (%s) does not exist; create it or remove the key", key, listed->text, listed->layer);
	if (engine_brings(plan, &path))
		return 0;
	if (streq(path.written, "/"))
		return fail("%s=/ (%s) would replace the sandbox's root; list the directories that it needs", key,
			    listed->layer);
	if (labels_check_access(plan->config, path.real, path.status.st_mode, writable) < 0)
		return fail_within("%s=%s (%s)", key, listed->text, listed->layer);

	mounts_insert(&plan->config->mounts, mount_bind(path.real, path.written, writable));
	changes_add(plan->changes, key, listed->layer, "%s is bound, %s", path.written,
		    writable ? "writable" : "read-only");
	return 0;
}

int rule_paths(struct plan *plan)
{
	const struct policy *policy = plan->policy;

	/* A path that is in both lists is writable: `ro` gives access, and takes none away. */
	list_each (listed, policy->ro)
		if (!settings_find(policy->rw, listed->text) && bind_listed(plan, "ro", listed) < 0)
			return -1;
	list_each (listed, policy->rw)
		if (bind_listed(plan, "rw", listed) < 0)
			return -1;
	return 0;
}
