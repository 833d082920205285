/*
 * Puts a new process into a cgroup. Writing a pid to cgroup.procs takes a lock that waits for an RCU grace period,
 * which can cost more than the rest of a start. So on v2 the process is cloned into the cgroup, and on v1 it moves its
 * own thread through the "tasks" file. Neither takes that lock.
 */
#include "cgroup/private.h"

/* A container that manages its v2 cgroup moves its processes to sub-cgroups. An exec then joins the init's. */
static const char *follow_init(const struct cgroup_dir *dir, pid_t init)
{
	struct cgroup_dirs places;

	if (init <= 0 || !cgroup_is_unified() || host_hierarchies(init, &places) < 0 || places.count != 1)
		return dir->path;

	const char *path = path_clean(host_path("", places.items->path));
	return path_below(path, dir->path) ? path : dir->path;
}

/* Applies one "[CONTROLLER,...:]PATH" of exec's --cgroup to `paths`, which parallels the cgroup's directories. */
static int choose_below(const struct cgroup *cgroup, const char *request, const char **paths)
{
	const char *colon = strchr(request, ':'), *below = colon ? colon + 1 : request;
	struct strings controllers = strings_split(arena_copy(request, (size_t)(below - request)), ",:");

	if (cgroup->dirs.count == 0)
		return fail("--cgroup %s: the container has no cgroup", request);
	if (strings_contain(strings_split(below, "/"), ".."))
		return fail("--cgroup %s: bad sub cgroup path", request);

	for (size_t i = 0; i < cgroup->dirs.count && controllers.count == 0; i++)
		paths[i] = path_join(cgroup->dirs.items[i].path, below);
	list_each (controller, controllers) {
		const struct cgroup_dir *dir = dir_for_file(cgroup, *controller);

		if (!dir || dir_is_v2(dir))
			return fail("--cgroup %s: unknown controller %s", request, *controller);
		paths[dir - cgroup->dirs.items] = path_join(dir->path, below);
	}
	return 0;
}

static int open_entry(const struct cgroup_dir *dir, const char *path, struct cgroup_entry *entry)
{
	int fd = dir_is_v2(dir) ? open(path, O_PATH | O_DIRECTORY | O_CLOEXEC)
				: open(path_join(path, "tasks"), O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		return fail_errno("open the cgroup %s", path);
	if (dir_is_v2(dir))
		entry->clone_into = fd;
	else
		entry->tasks[entry->task_count++] = fd;
	return 0;
}

int cgroup_open(const struct cgroup *cgroup, pid_t init, struct strings below, struct cgroup_entry *entry)
{
	const char *paths[CGROUP_HIERARCHIES_MAX] = { 0 };

	*entry = (struct cgroup_entry){ .clone_into = -1 };
	if (cgroup->dirs.count > CGROUP_HIERARCHIES_MAX)
		return fail("the container's state names too many cgroups");
	list_each (request, below)
		if (choose_below(cgroup, *request, paths) < 0)
			return -1;

	list_each (dir, cgroup->dirs) {
		const char *chosen = paths[dir - cgroup->dirs.items];

		if (open_entry(dir, chosen ? chosen : follow_init(dir, init), entry) < 0) {
			cgroup_entry_close(entry);
			return -1;
		}
	}
	return 0;
}

int cgroup_enter(struct cgroup_entry *entry)
{
	int result = 0;

	for (size_t i = 0; i < entry->task_count && result == 0; i++)
		if (write(entry->tasks[i], "0", 1) < 0)
			result = fail_errno("enter the container's cgroup");
	cgroup_entry_close(entry);
	return result;
}

void cgroup_entry_close(struct cgroup_entry *entry)
{
	close_fd(&entry->clone_into);
	while (entry->task_count > 0)
		close_fd(&entry->tasks[--entry->task_count]);
}
