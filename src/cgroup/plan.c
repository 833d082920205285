/* Decides where a container's cgroup goes. Nothing here changes the host. */
#include "cgroup/private.h"

static bool has_dot_dot(const char *path)
{
	return strings_contain(strings_split(path, "/"), "..");
}

/* A relative path starts at our own cgroup. On v2 it starts at the parent, as ours cannot enable controllers. */
static const char *relative_base(const struct cgroup_dir *own)
{
	/* Inside another container, our cgroup may be the root of what is mounted, under a name from outside. */
	if (streq(own->path, "/") || has_dot_dot(own->path) || access(host_path(own->name, own->path), F_OK) < 0)
		return "/";
	return cgroup_is_unified() ? path_parent(own->path) : own->path;
}

static bool may_write(const char *path)
{
	return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
}

static bool is_delegated(const struct cgroup_dir *own, const char *path)
{
	const char *existing = path, *common = path;

	while (!may_write(host_path(own->name, existing))) {
		if (errno != ENOENT || streq(existing, "/"))
			return false;
		existing = path_parent(existing);
	}
	if (!dir_is_v2(own))
		return true;

	/* On v2, a move also takes the right to write to the common ancestor of both cgroups. */
	while (!path_below(own->path, common) && !streq(common, "/"))
		common = path_parent(common);
	return may_write(path_join(host_path(own->name, common), "cgroup.procs"));
}

static int plan_directories(struct cgroup *cgroup, const char *wanted)
{
	struct cgroup_dirs hierarchies;

	if (has_dot_dot(wanted) || streq(path_clean(wanted), "/") || strchr(wanted, '\n'))
		return fail("linux.cgroupsPath \"%s\" must name a cgroup of its own, without \"..\"", wanted);
	if (host_hierarchies(0, &hierarchies) < 0)
		return -1;

	list_each (own, hierarchies) {
		const char *path = path_clean(*wanted == '/' ? wanted : path_join(relative_base(own), wanted));

		if (we_are_host_root() || is_delegated(own, path))
			list_push(&cgroup->dirs, (struct cgroup_dir){ own->name, host_path(own->name, path) });
	}
	return 0;
}

static const struct setting *first_required(struct settings settings)
{
	list_each (setting, settings)
		if (!setting->optional)
			return setting;
	return NULL;
}

static int check_runs_without_cgroup(const char *wanted, const struct setting *required, enum cgroup_driver driver)
{
	bool disabled = driver == CGROUP_DRIVER_DISABLED;
	const char *why = "cgroup v1 delegates none to this user; run as root or on cgroup v2";

	if (disabled)
		why = "cgroups are disabled";
	else if (we_are_host_root())
		return fail("no cgroup is mounted at " CGROUP_ROOT "; mount one, or pass --cgroup-manager disabled");
	else if (cgroup_is_unified())
		why = "none is delegated to this user; log in through systemd, or run as root";

	if (!disabled && !text_empty(wanted))
		return fail("cannot create the cgroup %s: permission denied: %s", wanted, why);
	return required ? fail("cannot set %s without a cgroup: %s", required->file, why) : 0;
}

int cgroup_plan(struct cgroup *cgroup, const struct oci_config *config, const char *owner, enum cgroup_driver driver)
{
	const char *wanted = config->linux.cgroups_path, *id = path_name(owner);
	struct cgroup planned = { .owner = owner };
	struct settings settings;

	*cgroup = (struct cgroup){ 0 };
	if (limits_of_config(config, &settings) < 0)
		return -1;

	const struct setting *required = first_required(settings);
	if (driver == CGROUP_DRIVER_CGROUPFS) {
		if (plan_directories(&planned, text_empty(wanted) ? id : wanted) < 0)
			return -1;

		/* A console or ssh session lies outside the user's delegated cgroups. Their systemd can move us in. */
		if (planned.dirs.count == 0 && required && text_empty(wanted) && systemd_serves_user())
			driver = CGROUP_DRIVER_SYSTEMD;
	}
	if (driver == CGROUP_DRIVER_SYSTEMD && systemd_plan(&planned, wanted, id) < 0)
		return -1;

	if (planned.dirs.count == 0)
		return check_runs_without_cgroup(wanted, required, driver);
	if (owner_check_vacant(&planned) < 0)
		return -1;
	*cgroup = planned;
	return 0;
}
