#include "policy/host/host.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>

#include "linux/id_map.h"
#include "linux/passwd.h"
#include "util/arena.h"
#include "util/cleanup.h"
#include "util/fail.h"
#include "util/path.h"
#include "util/text.h"

enum {
	FUTURE_STEPS_MAX = 64
};

bool host_is_root(void)
{
	return geteuid() == 0 && !id_map_in_user_namespace();
}

static bool is_absolute(const char *path)
{
	return path && path[0] == '/';
}

const char *host_home_of(uid_t user)
{
	cleanup_fd int root = open("/", O_PATH | O_CLOEXEC);
	const char *home = passwd_home(root, user);

	return is_absolute(home) ? path_clean(home) : NULL;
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

/* As path_real, but a missing file gets the name under which it would be created. */
static const char *real_or_future(const char *path, int steps_left)
{
	const char *real = path_real(path);
	char target[PATH_MAX] = "";

	if (real || errno != ENOENT || !steps_left)
		return real;

	const char *parent = real_or_future(path_parent(path), steps_left - 1);
	if (!parent)
		return NULL;
	if (readlink(path, target, sizeof(target) - 1) < 0)
		return path_join(parent, path_name(path));
	return real_or_future(path_clean(is_absolute(target) ? target : path_join(parent, target)), steps_left / 2);
}

int host_path_inspect(const char *path, struct host_path *found)
{
	*found = (struct host_path){ .written = path_clean(path) };
	found->real = found->written;

	/* Most paths hold no link, and this finds that out in one call where realpath makes one a name. */
	cleanup_fd int fd = file_open_resolved(AT_FDCWD, path, O_PATH, RESOLVE_NO_SYMLINKS);
	if (fd < 0 && errno == ELOOP) {
		const char *real = path_real(path);

		if (!real)
			real = real_or_future(found->written, FUTURE_STEPS_MAX);
		if (real) {
			found->real = real;
			fd = file_open_resolved(AT_FDCWD, real, O_PATH, RESOLVE_NO_SYMLINKS);
		}
	}
	if (fd < 0 && errno == ENOENT)
		return 0;
	if (fd < 0 && errno == ENOSYS)
		return fail("openat2 is not to be had, as inside a sandbox or before Linux 5.12; run this on the host");
	if (fd < 0 || file_status(fd, "", &found->status, AT_EMPTY_PATH) < 0)
		return fail_errno("look at %s", path);
	return 0;
}

bool host_path_escapes(const struct host_path *path, const char *directory)
{
	if (streq(path->written, path->real) || path_below(path->real, directory))
		return false;

	for (const char *step = path->written; !streq(step, "/");) {
		step = path_parent(step);

		const char *real = path_real(step);
		if (real && path_below(real, directory))
			return true;
	}
	return false;
}
