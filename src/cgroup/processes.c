/* Lists, freezes, signals and kills the processes of a cgroup, and removes the cgroup. */
#include <signal.h>
#include <sys/pidfd.h>
#include <time.h>

#include "cgroup/private.h"
#include "util/program.h"

/* The container, or systemd, may remove a cgroup at any moment. */
static bool is_gone(void)
{
	return errno == ENOENT || errno == ENODEV;
}

typedef int visitor(int parent, const char *name, void *context);

/* Visits a cgroup after its sub-cgroups. It uses descriptors, as a container can nest them beyond PATH_MAX. */
static int walk(int parent, const char *name, visitor *visit, void *context)
{
	cleanup_dir DIR *dir = dir_open(parent, name);
	if (!dir)
		return is_gone() ? 0 : -1;

	for (const struct dirent *entry; (entry = dir_next(dir));)
		if (entry->d_type == DT_DIR && walk(dirfd(dir), entry->d_name, visit, context) < 0)
			return -1;
	return visit(parent, name, context);
}

static int collect_pids(int parent, const char *name, void *context)
{
	struct pids *pids = context;
	uint64_t pid;

	/* A threaded cgroup has no list: its processes are in its parent's. */
	const char *text = control_read(parent, path_join(name, "cgroup.procs"));
	if (!text)
		return is_gone() || errno == EOPNOTSUPP ? 0 : -1;

	/* A process outside our pid namespace is listed as 0, which to kill() would mean our own group. */
	struct strings lines = strings_split(text, "\n");
	list_each (line, lines)
		if (text_to_number(*line, INT32_MAX, &pid) && pid > 0)
			list_push(pids, (pid_t)pid);
	return 0;
}

int cgroup_processes(const struct cgroup *cgroup, struct pids *pids)
{
	*pids = (struct pids){ 0 };
	if (cgroup->dirs.count == 0)
		return fail("cannot list the processes of a container that has no cgroup");
	return owner_of(cgroup) == OWNER_US ? walk(AT_FDCWD, dir_main(cgroup)->path, collect_pids, pids) : 0;
}

static int thaw_v1(int parent, const char *name, void *context)
{
	(void)context;
	return file_set(parent, path_join(name, "freezer.state"), "THAWED") < 0 && !is_gone() ? -1 : 0;
}

/* The processes are frozen meanwhile, so that none can fork, or exit and have its pid reused by another program. */
static int signal_each(const struct cgroup *cgroup, int signal)
{
	bool frozen_here = !cgroup_is_frozen(cgroup) && cgroup_freeze(cgroup, true) == 0;
	struct pids pids;

	int result = cgroup_processes(cgroup, &pids);
	list_each (pid, pids)
		if (kill(*pid, signal) < 0 && errno != ESRCH)
			result = fail_errno("signal process %d", *pid);

	if (frozen_here && cgroup_freeze(cgroup, false) < 0 && !is_gone())
		return -1;
	return result;
}

static int kill_all(const struct cgroup *cgroup)
{
	const struct cgroup_dir *dir = dir_main(cgroup), *freezer = dir_for_file(cgroup, "freezer.state");

	/* cgroup.kill came with Linux 5.14. */
	bool done = dir_is_v2(dir) && file_set(AT_FDCWD, path_join(dir->path, "cgroup.kill"), "1") == 0;
	if (!done && signal_each(cgroup, SIGKILL) < 0)
		return -1;

	/* On v1 a frozen process does not die of SIGKILL until it is thawed. */
	return freezer && !dir_is_v2(freezer) ? walk(AT_FDCWD, freezer->path, thaw_v1, NULL) : 0;
}

int cgroup_signal(const struct cgroup *cgroup, int signal)
{
	if (cgroup->dirs.count == 0)
		return fail("cannot signal all processes of a container that has no cgroup");
	if (owner_of(cgroup) != OWNER_US)
		return 0;
	return signal == SIGKILL ? kill_all(cgroup) : signal_each(cgroup, signal);
}

static int await_empty(const struct cgroup *cgroup)
{
	struct pids pids;

	if (dir_is_v2(dir_main(cgroup)))
		return control_await(dir_main(cgroup)->path, "populated", 0);

	if (cgroup_processes(cgroup, &pids) < 0)
		return -1;
	list_each (pid, pids) {
		cleanup_fd int pidfd = pidfd_open(*pid, 0);

		if (pidfd >= 0 && !program_ends_within(pidfd, CGROUP_WAIT_SECONDS))
			return fail("process %d outlives SIGKILL: it is stuck in the kernel", *pid);
	}
	return 0;
}

static int remove_one(int parent, const char *name, void *context)
{
	(void)context;
	if (unlinkat(parent, name, AT_REMOVEDIR) == 0 || is_gone())
		return 0;

	/* A cgroup that was made for a rootless user, in a parent that is not theirs, stays. */
	if (errno == EACCES || errno == EROFS)
		return 0;
	return fail_errno("remove the cgroup %s", name);
}

/* The cgroup is nearly always empty by now, so a plain rmdir is tried first. */
static int remove_tree(const struct cgroup *cgroup, const struct cgroup_dir *dir)
{
	if (rmdir(dir->path) == 0 || is_gone())
		return 0;

	/* Once systemd has dropped a scope, its name is free for the next container. */
	if (owner_of(cgroup) == OWNER_OTHER)
		return 0;
	if (kill_all(cgroup) < 0 || await_empty(cgroup) < 0)
		return -1;
	return walk(AT_FDCWD, dir->path, remove_one, NULL);
}

int cgroup_remove(const struct cgroup *cgroup)
{
	enum cgroup_owner owner = owner_of(cgroup);
	const struct cgroup_dir *last = dir_main(cgroup);

	if (!last || owner == OWNER_OTHER)
		return 0;

	/* A start failed before it marked the cgroup, or systemd removed the scope. Only empty directories go. */
	if (owner == OWNER_NOBODY) {
		list_each (dir, cgroup->dirs)
			(void)rmdir(dir->path);
		return cgroup->unit ? systemd_forget(cgroup) : 0;
	}

	if (cgroup->unit && (kill_all(cgroup) < 0 || await_empty(cgroup) < 0 || systemd_stop(cgroup) < 0))
		return -1;

	/* The directory with the owner's mark is removed last, so that an interrupted removal can be repeated. */
	list_each (dir, cgroup->dirs)
		if (dir != last && remove_tree(cgroup, dir) < 0)
			return -1;
	return remove_tree(cgroup, last);
}

static int freeze_v2(const char *path, bool frozen)
{
	if (file_set(AT_FDCWD, path_join(path, "cgroup.freeze"), frozen ? "1" : "0") < 0)
		return -1;
	return control_await(path, "frozen", frozen);
}

/* v1 gives no notice when it has frozen, and can miss a process that is forking, so the request is repeated. */
static int freeze_v1(const char *path, bool frozen)
{
	const char *file = path_join(path, "freezer.state"), *wanted = frozen ? "FROZEN" : "THAWED";

	for (long pause_ns = 20000; pause_ns < 4000000000; pause_ns += pause_ns / 2) {
		if (file_set(AT_FDCWD, file, wanted) < 0)
			return -1;
		if (streq(control_read(AT_FDCWD, file), wanted))
			return 0;
		nanosleep(&(struct timespec){ pause_ns / 1000000000, pause_ns % 1000000000 }, NULL);
	}
	errno = ETIMEDOUT;
	return fail_errno("wait for the processes of %s", path);
}

int cgroup_freeze(const struct cgroup *cgroup, bool frozen)
{
	const struct cgroup_dir *dir = dir_main(cgroup);

	if (!dir || !(dir_is_v2(dir) || dir_has_controller(dir, "freezer")))
		return fail("cannot pause or resume a container that has no cgroup to freeze");

	int result = dir_is_v2(dir) ? freeze_v2(dir->path, frozen) : freeze_v1(dir->path, frozen);
	if (result == 0)
		return 0;

	/* A container is never left half frozen. */
	if (frozen && errno == ETIMEDOUT && cgroup_freeze(cgroup, false) == 0)
		return fail("cannot freeze %s: a process is stuck in the kernel", dir->path);
	return -1;
}

bool cgroup_is_frozen(const struct cgroup *cgroup)
{
	const struct cgroup_dir *dir = dir_main(cgroup);

	if (dir && dir_is_v2(dir))
		return streq(control_read(AT_FDCWD, path_join(dir->path, "cgroup.freeze")), "1");
	return dir && streq(control_get(cgroup, "freezer.state"), "FROZEN");
}
