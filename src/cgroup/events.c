/* Limits that a container has run into. */
#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>

#include "cgroup/dir.h"
#include "cgroup/stats.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/path.h"

static const char *oom_file(void)
{
	return cgroup_is_unified() ? "memory.events" : "memory.oom_control";
}

uint64_t cgroup_oom_kills(const struct cgroup *cgroup)
{
	return control_number(control_get(cgroup, oom_file()), "oom_kill");
}

uint64_t cgroup_refused_forks(const struct cgroup *cgroup)
{
	return control_number(control_get(cgroup, "pids.events"), "max");
}

int cgroup_oom_watch(const struct cgroup *cgroup, struct cgroup_oom_watch *watch)
{
	const struct cgroup_dir *dir = dir_for_file(cgroup, oom_file());

	*watch = (struct cgroup_oom_watch){ .fd = -1 };
	if (!dir)
		return 0;

	cleanup_fd int file = open(path_join(dir->path, oom_file()), O_RDONLY | O_CLOEXEC);
	if (file < 0)
		return errno == ENOENT ? 0 : fail_errno("open %s in %s", oom_file(), dir->path);

	if (cgroup_is_unified()) {
		*watch = (struct cgroup_oom_watch){ .fd = take_fd(&file), .events = POLLPRI };
		(void)cgroup_oom_watch_read(cgroup, watch);
		return 0;
	}

	cleanup_fd int counter = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (counter < 0)
		return fail_errno("watch the memory of %s", dir->path);
	if (file_set(AT_FDCWD, path_join(dir->path, "cgroup.event_control"), arena_printf("%d %d", counter, file)) < 0)
		return -1;
	*watch = (struct cgroup_oom_watch){ .fd = take_fd(&counter), .events = POLLIN };
	return 0;
}

uint64_t cgroup_oom_watch_read(const struct cgroup *cgroup, struct cgroup_oom_watch *watch)
{
	uint64_t before = watch->seen;
	char text[512] = "";
	eventfd_t count;

	if (cgroup_is_unified()) {
		if (pread(watch->fd, text, sizeof(text) - 1, 0) > 0)
			watch->seen = control_number(text, "oom_kill");
		else
			close_fd(&watch->fd);
	} else if (eventfd_read(watch->fd, &count) == 0) {
		/* v1 counts the cgroup's removal as one more event. */
		bool gone = !control_get(cgroup, oom_file());

		watch->seen += count - gone;
		if (gone)
			close_fd(&watch->fd);
	}
	return watch->seen - before;
}
