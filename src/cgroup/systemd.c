#include "cgroup/private.h"
#include "util/program.h"

enum {
	HELPER_SECONDS = 60
};

static bool is_unit_name(const char *name)
{
	return !name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789:_.-\\")];
}

/* "a-b.slice" is at "/a.slice/a-b.slice", and "-.slice" is the root. */
static const char *slice_path(const char *slice)
{
	const char *path = "/";

	if (streq(slice, "-.slice"))
		return path;
	for (const char *dash = strchr(slice, '-'); dash; dash = strchr(dash + 1, '-'))
		path = path_join(path, arena_printf("%.*s.slice", (int)(dash - slice), slice));
	return path_join(path, slice);
}

static int name_unit(struct cgroup *cgroup, const char *wanted, const char *default_slice)
{
	char *rest = arena_strdup(wanted);
	const char *slice = strsep(&rest, ":"), *prefix = strsep(&rest, ":"), *name = rest;

	if (text_empty(name) || strchr(name, ':') || !is_unit_name(wanted) || text_ends_with(name, ".slice") ||
	    (*slice && !text_ends_with(slice, ".slice")))
		return fail("with systemd, linux.cgroupsPath must be SLICE:PREFIX:NAME, such as "
			    "system.slice:app:1, and not \"%s\"",
			    wanted);

	cgroup->slice = *slice ? slice : default_slice;
	cgroup->unit = arena_printf("%s%s%s.scope", prefix, *prefix ? "-" : "", name);
	return 0;
}

/* We use systemd's private socket, which works without a D-Bus daemon and is faster. */
static const char *manager_socket(uid_t user)
{
	return user ? arena_printf("/run/user/%u/systemd/private", user) : "/run/systemd/private";
}

bool systemd_serves_user(void)
{
	uid_t user;

	return host_manager_user(&user) == 0 && user && access(manager_socket(user), F_OK) == 0;
}

int systemd_plan(struct cgroup *cgroup, const char *wanted, const char *id)
{
	struct cgroup_dirs hierarchies;
	uid_t user;

	if (host_manager_user(&user) < 0 || host_hierarchies(0, &hierarchies) < 0)
		return -1;

	/* systemd delegates nothing of v1 to users. */
	if (user && !cgroup_is_unified())
		return 0;
	if (name_unit(cgroup, text_empty(wanted) ? arena_printf(":agent-runc:%s", id) : wanted,
		      user ? "user.slice" : "system.slice") < 0)
		return -1;

	cgroup->manager = manager_socket(user);
	if (access(cgroup->manager, F_OK) < 0)
		return fail("systemd is not running here (no %s); use the cgroupfs manager", cgroup->manager);

	const char *top = user ? arena_printf("/user.slice/user-%u.slice/user@%u.service", user, user) : "/";
	const char *path = path_join(path_join(top, slice_path(cgroup->slice)), cgroup->unit);
	list_each (hierarchy, hierarchies)
		list_push(&cgroup->dirs, (struct cgroup_dir){ hierarchy->name, host_path(hierarchy->name, path) });
	return 0;
}

static struct strings request(const struct cgroup *cgroup, const char *verb)
{
	return strings_of("agent-runc-systemd", cgroup->manager, verb, cgroup->unit);
}

static int send_request(struct strings args)
{
	struct program helper = { .path = PKGLIBEXECDIR "/agent-runc-systemd",
				  .args = args,
				  .timeout = HELPER_SECONDS };

	return program_run(&helper, NULL);
}

/* Corrects the planned paths, because systemd escapes some names and may itself run below the root cgroup. */
static int find_scope(struct cgroup *cgroup, pid_t pid)
{
	struct cgroup_dirs places;

	if (host_hierarchies(pid, &places) < 0)
		return -1;
	list_each (place, places) {
		if (!text_ends_with(place->path, cgroup->unit))
			continue;
		list_each (dir, cgroup->dirs)
			dir->path = host_path(dir->name, place->path);
		return 0;
	}
	return fail("systemd started %s without the container's process in it", cgroup->unit);
}

int systemd_start(struct cgroup *cgroup, struct json_map annotations, struct settings settings,
		  const struct device_policy *devices, pid_t pid)
{
	static const char *const switches[] = { "Delegate", "MemoryAccounting", "CPUAccounting", "TasksAccounting" };
	struct strings args = request(cgroup, "start");

	properties_add(&args, "Description", "s", arena_printf("agent-runc container %s", path_name(cgroup->owner)));
	properties_add(&args, "Slice", "s", cgroup->slice);
	properties_add(&args, "PIDs", "au", arena_printf("%d", pid));
	properties_add(&args, "DefaultDependencies", "b", "0");
	properties_add(&args, cgroup_is_unified() ? "IOAccounting" : "BlockIOAccounting", "b", "1");
	array_each (name, switches)
		properties_add(&args, *name, "b", "1");

	/* A reload rewrites v1's device list. On v2 it leaves our filter attached. */
	if (!cgroup_is_unified())
		properties_of_devices(&args, devices);
	if (properties_of_annotations(&args, annotations) < 0 || properties_of_settings(&args, settings) < 0 ||
	    send_request(args) < 0)
		return -1;
	return find_scope(cgroup, pid);
}

int systemd_update(const struct cgroup *cgroup, struct settings settings)
{
	struct strings args = request(cgroup, "set");

	if (properties_of_settings(&args, settings) < 0)
		return -1;
	return send_request(args);
}

int systemd_stop(const struct cgroup *cgroup)
{
	return send_request(request(cgroup, "stop"));
}

int systemd_forget(const struct cgroup *cgroup)
{
	/* A manager that has ended, as at logout, remembers no unit. */
	if (access(cgroup->manager, F_OK) < 0)
		return 0;
	return send_request(request(cgroup, "forget"));
}
