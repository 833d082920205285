#include "linux/namespaces.h"

#include <fnmatch.h>
#include <linux/nsfs.h>
#include <sys/ioctl.h>

#include "linux/procfs.h"

#define FINISHED_BY_CHILD (CLONE_NEWCGROUP | CLONE_NEWTIME)

static const struct kind {
	const char *name, *file;
	int flag;
} kinds[NAMESPACE_KINDS] = {
	{ "user", "user", CLONE_NEWUSER },  { "ipc", "ipc", CLONE_NEWIPC },  { "uts", "uts", CLONE_NEWUTS },
	{ "network", "net", CLONE_NEWNET }, { "pid", "pid", CLONE_NEWPID },  { "cgroup", "cgroup", CLONE_NEWCGROUP },
	{ "time", "time", CLONE_NEWTIME },  { "mount", "mnt", CLONE_NEWNS },
};

struct strings namespace_names(void)
{
	struct strings names = { 0 };

	array_each (kind, kinds)
		list_push(&names, kind->name);
	return names;
}

static int stat_own_namespace(const struct kind *kind, struct stat *status)
{
	return fstatat(procfs(), arena_printf("self/ns/%s", kind->file), status, 0);
}

static bool runtime_is_in(const struct kind *kind, const struct stat *namespace)
{
	struct stat ours;

	return stat_own_namespace(kind, &ours) == 0 && ours.st_ino == namespace->st_ino &&
	       ours.st_dev == namespace->st_dev;
}

static int open_path(struct namespaces *namespaces, const struct kind *kind, const char *path)
{
	struct stat status;

	cleanup_fd int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &status) < 0)
		return fail_errno("open the %s namespace %s", kind->name, path);
	if (!S_ISREG(status.st_mode) || ioctl(fd, NS_GET_NSTYPE) != kind->flag)
		return fail("%s is not a %s namespace", path, kind->name);

	if (!runtime_is_in(kind, &status)) {
		namespaces->joined |= kind->flag;
		namespaces->fds[kind - kinds] = take_fd(&fd);
	}
	return 0;
}

static const struct kind *find_kind(const char *name)
{
	array_each (kind, kinds)
		if (streq(kind->name, name))
			return kind;
	return fail_null("linux.namespaces: unknown type %s", name);
}

int namespaces_open(struct namespaces *namespaces, const struct oci_config *config)
{
	int listed = 0;

	*namespaces = (struct namespaces){ 0 };
	list_each (namespace, config->linux.namespaces) {
		const struct kind *kind = find_kind(namespace->type);
		if (!kind)
			return -1;
		if (listed & kind->flag)
			return fail("linux.namespaces: %s is listed twice", kind->name);
		listed |= kind->flag;

		if (text_empty(namespace->path))
			namespaces->created |= kind->flag;
		else if (open_path(namespaces, kind, namespace->path) < 0)
			return -1;
	}
	return 0;
}

int namespaces_open_of(struct namespaces *namespaces, pid_t pid)
{
	struct stat ours;

	*namespaces = (struct namespaces){ 0 };
	array_each (kind, kinds) {
		/* A failure is no error if this kernel has no such type of namespace. */
		if (open_path(namespaces, kind, arena_printf("/proc/%d/ns/%s", pid, kind->file)) < 0 &&
		    (stat_own_namespace(kind, &ours) == 0 || errno != ENOENT))
			return -1;
	}
	return 0;
}

void namespaces_close(struct namespaces *namespaces)
{
	array_each (kind, kinds)
		if (namespaces->joined & kind->flag)
			close_fd(&namespaces->fds[kind - kinds]);
}

static int join_these(const struct namespaces *namespaces, int flags)
{
	array_each (kind, kinds)
		if ((flags & kind->flag) && setns(namespaces->fds[kind - kinds], kind->flag) < 0)
			return fail_errno("join the %s namespace", kind->name);
	return 0;
}

/*
 * Root must join namespaces that the host owns before it joins a user namespace and loses its privilege over them. An
 * ordinary user has no privilege until then. So each namespace is tried first, and again after the user namespace.
 */
int namespaces_join(const struct namespaces *namespaces)
{
	int left = namespaces->joined & ~FINISHED_BY_CHILD;

	if (left & CLONE_NEWUSER)
		array_each (kind, kinds)
			if (kind->flag != CLONE_NEWUSER && (left & kind->flag) &&
			    setns(namespaces->fds[kind - kinds], kind->flag) == 0)
				left &= ~kind->flag;

	return join_these(namespaces, left);
}

int namespaces_for_clone(const struct namespaces *namespaces)
{
	return namespaces->created & ~FINISHED_BY_CHILD;
}

int namespaces_explain_failure(const struct namespaces *namespaces)
{
	bool creates_user = namespaces->created & CLONE_NEWUSER;

	if (creates_user && errno == ENOSPC)
		return fail_errno("create a user namespace (to permit more user namespaces, raise the sysctl "
				  "user.max_user_namespaces)");
	if (creates_user && errno == EPERM)
		return fail_errno("create a user namespace (to permit user namespaces, set the sysctl "
				  "kernel.unprivileged_userns_clone=1, or inside a sandbox, start that with --nested)");
	if (errno == EPERM)
		return fail_errno("create the container's namespaces, which takes root or a user namespace");
	if (errno == ENOSYS)
		return fail_errno("create the container's process with clone3, which a seccomp filter blocks inside a "
				  "sandbox or container (run this on the host)");
	return fail_errno("create the container's process");
}

static int offset_clock(const char *clock, const struct oci_time_offset *offset)
{
	if (!offset)
		return 0;
	return procfs_write("self/timens_offsets",
			    arena_printf("%s %lld %u", clock, (long long)offset->secs, offset->nanosecs));
}

static int create_time_namespace(const struct oci_time_offsets *offsets)
{
	if (unshare(CLONE_NEWTIME) < 0)
		return fail_errno("create the time namespace");
	if (offset_clock("monotonic", offsets->monotonic) < 0 || offset_clock("boottime", offsets->boottime) < 0)
		return -1;

	cleanup_fd int fd = openat(procfs(), "self/ns/time_for_children", O_RDONLY | O_CLOEXEC);
	if (fd < 0 || setns(fd, CLONE_NEWTIME) < 0)
		return fail_errno("enter the time namespace");
	return 0;
}

int namespaces_finish(const struct namespaces *namespaces, const struct oci_config *config)
{
	if (join_these(namespaces, namespaces->joined & FINISHED_BY_CHILD) < 0)
		return -1;
	if ((namespaces->created & CLONE_NEWCGROUP) && unshare(CLONE_NEWCGROUP) < 0)
		return fail_errno("create the cgroup namespace");
	if (namespaces->created & CLONE_NEWTIME)
		return create_time_namespace(&config->linux.time_offsets);
	return 0;
}

int namespaces_set_hostname(const struct oci_config *config)
{
	if (!text_empty(config->hostname) && sethostname(config->hostname, strlen(config->hostname)) < 0)
		return fail_errno("set the hostname");
	if (!text_empty(config->domainname) && setdomainname(config->domainname, strlen(config->domainname)) < 0)
		return fail_errno("set the domainname");
	return 0;
}

static const struct {
	const char *pattern;
	int namespace;
	const char *namespace_name;
} namespaced_sysctls[] = {
	{ "/net/*", CLONE_NEWNET, "network" },
	{ "/fs/mqueue/*", CLONE_NEWIPC, "ipc" },
	{ "/kernel/msgm[an][xbi]", CLONE_NEWIPC, "ipc" },
	{ "/kernel/sem", CLONE_NEWIPC, "ipc" },
	{ "/kernel/shm*", CLONE_NEWIPC, "ipc" },
	{ "/kernel/domainname", CLONE_NEWUTS, "uts" },
	{ "/kernel/hostname", CLONE_NEWUTS, "uts" },
	{ "/user/*", CLONE_NEWUSER, "user" },
};

/* As in sysctl.d(5): if the first separator is a dot, dots and slashes change places. */
static const char *sysctl_path(const char *key)
{
	char *path = arena_strdup(key);

	if (key[strcspn(key, "./")] == '.')
		for (char *at = path; (at = strpbrk(at, "./")); at++)
			*at = *at == '.' ? '/' : '.';
	return path_clean(path);
}

static int check_sysctl(const char *key, const struct namespaces *namespaces)
{
	array_each (group, namespaced_sysctls) {
		if (fnmatch(group->pattern, sysctl_path(key), 0) != 0)
			continue;
		if (!namespaces_own(namespaces, group->namespace))
			return fail("linux.sysctl: %s would change the host, as the container has no %s namespace", key,
				    group->namespace_name);
		return 0;
	}
	return fail("linux.sysctl: %s would change the host, as no namespace isolates it", key);
}

int sysctl_check(struct json_map values, const struct namespaces *namespaces)
{
	list_each (pair, values)
		if (check_sysctl(pair->key, namespaces) < 0)
			return -1;
	return 0;
}

static int write_sysctl(const char *path, const char *value)
{
	/* Only the host's root may write these two files, but the namespace's root may make the system calls. */
	if (streq(path, "/kernel/domainname"))
		return setdomainname(value, strlen(value));
	if (streq(path, "/kernel/hostname"))
		return sethostname(value, strlen(value));
	return procfs_write(path_join("sys", path), value);
}

int sysctl_apply(struct json_map values)
{
	list_each (pair, values)
		if (write_sysctl(sysctl_path(pair->key), pair->value) < 0)
			return fail_errno("set the sysctl %s to \"%s\"", pair->key, pair->value);
	return 0;
}
