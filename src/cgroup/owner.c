#include <sys/xattr.h>

#include "cgroup/private.h"

/* A container that can write its cgroup cannot change a trusted attribute, but only the host's root can set one. */
static const char *attribute(void)
{
	return we_are_host_root() ? "trusted.agent-runc.owner" : "user.agent-runc.owner";
}

static const char *read_mark(const struct cgroup *cgroup)
{
	const struct cgroup_dir *dir = dir_main(cgroup);
	char mark[PATH_MAX];

	ssize_t size = dir ? getxattr(dir->path, attribute(), mark, sizeof(mark)) : -1;
	return size < 0 ? NULL : arena_copy(mark, (size_t)size);
}

enum cgroup_owner owner_of(const struct cgroup *cgroup)
{
	const char *mark = read_mark(cgroup);

	if (!mark)
		return OWNER_NOBODY;
	return streq(mark, cgroup->owner) ? OWNER_US : OWNER_OTHER;
}

/* A mark whose state directory is gone was left by a container that nobody can delete any more. */
static int check_mark(const struct cgroup *cgroup)
{
	const char *mark = read_mark(cgroup);

	if (mark && !streq(mark, cgroup->owner) && access(mark, F_OK) == 0)
		return fail("the cgroup %s belongs to the container %s; delete that, or choose another cgroupsPath",
			    dir_main(cgroup)->path, mark);
	return 0;
}

static const char *why_occupied(const struct cgroup_dir *dir)
{
	struct stat status;

	if (stat(dir->path, &status) < 0)
		return NULL;
	if (!text_empty(control_read(AT_FDCWD, path_join(dir->path, "cgroup.procs"))))
		return "is not empty";
	if (status.st_nlink > 2)
		return "has sub-cgroups";
	if (streq(control_read(AT_FDCWD, path_join(dir->path, "cgroup.freeze")), "1") ||
	    streq(control_read(AT_FDCWD, path_join(dir->path, "freezer.state")), "FROZEN"))
		return "is frozen";
	return NULL;
}

int owner_check_vacant(const struct cgroup *cgroup)
{
	list_each (dir, cgroup->dirs) {
		const char *reason = why_occupied(dir);

		if (reason)
			return fail("the container's cgroup %s: %s; choose another cgroupsPath", reason, dir->path);
	}
	return cgroup->unit ? 0 : check_mark(cgroup);
}

int owner_claim(const struct cgroup *cgroup)
{
	const char *path = dir_main(cgroup)->path;
	size_t size = strlen(cgroup->owner);

	if (setxattr(path, attribute(), cgroup->owner, size, XATTR_CREATE) == 0)
		return 0;
	if (errno == EEXIST) {
		if (check_mark(cgroup) < 0)
			return -1;
		if (setxattr(path, attribute(), cgroup->owner, size, 0) == 0)
			return 0;
	}
	return fail_errno("mark the cgroup %s as this container's", path);
}
