#include <errno.h>
#include <fcntl.h>
#include <time.h>

#include "cgroup/dir.h"
#include "util/fail.h"
#include "util/path.h"
#include "util/text.h"

static int freeze_v2(const char *path, bool frozen)
{
	if (file_set(AT_FDCWD, path_join(path, "cgroup.freeze"), frozen ? "1" : "0") < 0)
		return -1;
	return control_await(path, "frozen", frozen);
}

/* v1 has no way to wait. It can also miss a process that is forking, and must then be asked again. */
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
	if ((dir_is_v2(dir) ? freeze_v2 : freeze_v1)(dir->path, frozen) == 0)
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
