#include "policy/host/host.h"

#include <linux/openat2.h>

#include "linux/id_map.h"
#include "linux/passwd.h"
#include "util/look.h"
#include "util/path_walk.h"

bool host_is_root(void)
{
	return geteuid() == 0 && !id_map_in_user_namespace();
}

static bool is_absolute(const char *path)
{
	return path && path[0] == '/';
}

const char *host_home_of(uid_t uid)
{
	struct passwd_users users = { 0 };

	/* If this fails, policy_resolve meets the same failure, and stops the start. */
	(void)passwd_host_users(&users);
	list_each (user, users)
		if (user->uid == uid)
			return is_absolute(user->home) ? path_clean(user->home) : NULL;
	return NULL;
}

const char *host_home(void)
{
	const char *home = getenv("HOME"), *outer_user = getenv("_CONTAINERS_ROOTLESS_UID");
	uint64_t user = geteuid();

	if (is_absolute(home))
		return path_clean(home);

	/* Rootless Podman runs us as user 0 of a namespace. */
	if (outer_user)
		text_to_number(outer_user, UINT32_MAX, &user);
	return host_home_of((uid_t)user);
}

const char *host_base_directory(const char *variable, const char *in_home)
{
	const char *chosen = getenv(variable);

	if (is_absolute(chosen))
		return path_clean(chosen);

	const char *home = host_home();
	return home ? path_join(home, in_home) : NULL;
}

static int note_link(const struct path_step *step, void *links)
{
	if (step->target)
		list_push((struct json_map *)links, (struct json_pair){ step->path, step->target });
	return 0;
}

int host_path_inspect(const char *path, struct host_path *found)
{
	*found = (struct host_path){ .written = path_clean(path) };
	found->real = found->written;

	/* Most paths hold no link. This call finds that out at once, whereas the walk makes a call for each name. */
	cleanup_fd int fd = file_open_resolved(AT_FDCWD, path, O_PATH, RESOLVE_NO_SYMLINKS);
	if (fd < 0 && errno == ELOOP) {
		if (path_walk(path, note_link, &found->links, &found->real) < 0)
			return -1;
		fd = file_open_resolved(AT_FDCWD, found->real, O_PATH, RESOLVE_NO_SYMLINKS);
	}
	if (fd < 0 && errno == ENOENT)
		return 0;
	if (fd < 0 && errno == ENOSYS)
		return fail("openat2: function not implemented (ENOSYS); agent-runc needs Linux 5.12 or later, and "
			    "cannot run inside a sandbox that blocks that system call");
	if (fd < 0 || fstat(fd, &found->status) < 0)
		return fail_errno("look at %s", path);
	return 0;
}

int host_path_look(const char *path, struct host_path *found)
{
	if (host_path_inspect(path, found) == 0)
		return host_path_exists(found);
	return errno == ENOSYS ? -1 : look_failed(path);
}
