#include "linux/sysctl.h"

#include <fnmatch.h>
#include <unistd.h>

#include "linux/procfs.h"
#include "util/arena.h"
#include "util/path.h"
#include "util/text.h"

static const struct {
	const char *pattern;
	int namespace;
	const char *namespace_name;
} namespaced[] = {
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
static const char *key_to_path(const char *key)
{
	char *path = arena_strdup(key);

	if (key[strcspn(key, "./")] == '.')
		for (char *at = path; (at = strpbrk(at, "./")); at++)
			*at = *at == '.' ? '/' : '.';
	return path_clean(path);
}

static int check(const char *key, const struct namespaces *namespaces)
{
	array_each (group, namespaced) {
		if (fnmatch(group->pattern, key_to_path(key), 0) != 0)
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
		if (check(pair->key, namespaces) < 0)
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
		if (write_sysctl(key_to_path(pair->key), pair->value) < 0)
			return fail_errno("set the sysctl %s to \"%s\"", pair->key, pair->value);
	return 0;
}
