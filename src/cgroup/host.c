/* Hierarchies are found by their conventional names, because mountinfo can run to thousands of lines. */
#include <linux/magic.h>
#include <sys/vfs.h>

#include "cgroup/private.h"
#include "linux/id_map.h"

bool cgroup_is_unified(void)
{
	static opt_bool unified;
	struct statfs fs;

	if (!unified.set)
		unified = (opt_bool){ statfs(CGROUP_ROOT, &fs) == 0 && fs.f_type == CGROUP2_SUPER_MAGIC, true };
	return unified.value;
}

bool we_are_host_root(void)
{
	static opt_bool ours;

	if (!ours.set)
		ours = (opt_bool){ geteuid() == 0 && !id_map_in_user_namespace(), true };
	return ours.value;
}

int host_manager_user(uid_t *user)
{
	uint64_t outside;

	*user = geteuid();
	if (*user != 0 || we_are_host_root())
		return 0;

	const char *map = control_read(AT_FDCWD, "/proc/self/uid_map");
	if (!map)
		return -1;

	/* A rootless engine maps root to its one user. A system container maps a range, and has its own systemd. */
	struct strings words = strings_split(map, " \n");
	for (size_t i = 0; i + 2 < words.count; i += 3)
		if (streq(words.items[i], "0") && streq(words.items[i + 2], "1") &&
		    text_to_number(words.items[i + 1], UINT32_MAX, &outside))
			*user = (uid_t)outside;
	return 0;
}

char *host_path(const char *hierarchy, const char *cgroup)
{
	return path_join(path_join(CGROUP_ROOT, hierarchy), cgroup);
}

/* The mount of the hierarchy with these `controllers`, as /proc/PID/cgroup lists them, or NULL if it has none. */
static const char *mount_name(const char *controllers, struct strings mounted)
{
	if (cgroup_is_unified())
		return *controllers ? NULL : "";

	const char *name = text_after(controllers, "name=") ?: controllers;
	if (!*controllers)
		name = "unified";
	if (strings_contain(mounted, name))
		return name;

	/* Some hosts mount "cpuacct,cpu" as "cpu,cpuacct". */
	const char *first = arena_copy(name, strcspn(name, ","));
	list_each (candidate, mounted)
		if (strchr(*candidate, ',') && strings_contain(strings_split(*candidate, ","), first))
			return *candidate;
	return NULL;
}

int host_hierarchies(pid_t pid, struct cgroup_dirs *hierarchies)
{
	struct strings mounted = { 0 };

	*hierarchies = (struct cgroup_dirs){ 0 };
	if (!cgroup_is_unified() && dir_list(AT_FDCWD, CGROUP_ROOT, &mounted) < 0)
		return errno == ENOENT ? 0 : -1;

	const char *text = control_read(AT_FDCWD, pid ? arena_printf("/proc/%d/cgroup", pid) : "/proc/self/cgroup");
	if (!text)
		return -1;

	struct strings lines = strings_split(text, "\n");
	list_each (line, lines) {
		/* A line is "NUMBER:CONTROLLERS:PATH". */
		char *rest = arena_strdup(*line);
		strsep(&rest, ":");
		const char *controllers = strsep(&rest, ":");

		const char *name = rest ? mount_name(controllers, mounted) : NULL;
		if (name)
			list_push(hierarchies, (struct cgroup_dir){ name, rest });
	}
	if (hierarchies->count > CGROUP_HIERARCHIES_MAX)
		return fail("the host has more than %d cgroup hierarchies", CGROUP_HIERARCHIES_MAX);
	return 0;
}
