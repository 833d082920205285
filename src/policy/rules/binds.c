/* An engine's binds expose nothing sensitive, and are mounted from the very paths that were checked. */

#include <linux/magic.h>
#include <sys/vfs.h>

#include "linux/mount/options.h"
#include "policy/rules/mounts.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

/* Whether the list names the path, or a directory that holds it. */
static bool list_covers(struct settings list, const char *real_path)
{
	list_each (listed, list) {
		struct host_path path;

		if (host_path_inspect(listed->text, &path) == 0 && path_below(real_path, path.real))
			return true;
	}
	return false;
}

int plan_check_exposure(struct plan *plan, const struct host_path *path, bool writable)
{
	const struct policy *policy = plan->policy;
	const char *exposed;

	if (exposure_find(plan->sensitive, path, writable, &exposed) < 0)
		return -1;
	if (!exposed || list_covers(policy->rw, path->real) || (!writable && list_covers(policy->ro, path->real)))
		return 0;
	return fail("refusing to bind %s, which would expose %s; remove that volume, " REMEDY, path->written, exposed,
		    arena_printf("%s=%s", writable ? "rw" : "ro", path->real));
}

static const char *const engine_made_files[] = { "/etc/hostname", "/etc/hosts",     "/etc/resolv.conf",  "/etc/passwd",
						 "/etc/group",    "/etc/localtime", "/run/.containerenv" };

static bool is_engine_made_file(const struct engine_bind *bind)
{
	array_each (path, engine_made_files)
		if (bind->origin != BIND_OF_USER && streq(bind->destination, *path))
			return true;
	return false;
}

/* Podman and Kubernetes bind a small tmpfs at /dev/shm. A volume on a disk gets no exception for being bound there. */
static bool is_shared_memory(const struct engine_bind *bind)
{
	struct statfs file_system;

	if (bind->origin == BIND_OF_USER || !streq(bind->destination, "/dev/shm"))
		return false;
	return bind->origin == BIND_ENGINE_FILE ||
	       (statfs(bind->source.real, &file_system) == 0 && file_system.f_type == TMPFS_MAGIC);
}

/* Returns the key and the layer that want the bind to be read-only. The key is NULL if none does. */
static struct policy_change who_wants_read_only(const struct plan *plan, const struct engine_bind *bind)
{
	const struct policy *policy = plan->policy;

	if (is_shared_memory(bind))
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

		if (mount_check_links(plan->policy, &bind->source) < 0)
			return -1;
		if (bind->origin != BIND_ENGINE_FILE && plan_check_exposure(plan, &bind->source, writable) < 0)
			return -1;

		/* An engine's own "ro" leaves what is mounted below the source writable. */
		if (!writable && mount_make_read_only(mount))
			changes_add(plan->changes, who.key, who.layer, "%s is read-only", bind->destination);

		mount->source = bind->source.real;
		list_push(&mount->options, "x-resolved");
	}
	return 0;
}
