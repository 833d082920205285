/* What the policy needs to know of the machine. Nothing here changes it. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "util/list.h"

/* Whether we are the machine's root. Rootless Podman runs us as user 0 too, but of a user namespace. */
bool host_is_root(void);

/* The calling user's home, clean but with its links: $HOME, else from /etc/passwd. NULL if there is none. */
const char *host_home(void);

/* The same from /etc/passwd alone, for any user. */
const char *host_home_of(uid_t user);

/* $VARIABLE if that is an absolute path, else `in_home` below the home. NULL if there is neither. */
const char *host_base_directory(const char *variable, const char *in_home);

struct host_path {
	const char *written; /* absolute and clean */
	const char *real;    /* with no link in it */
	struct stat status;  /* zeroed if there is no such file */
};

/* `path` is absolute. A missing file is no failure: it can be judged by its name. */
int host_path_inspect(const char *path, struct host_path *found);

static inline bool host_path_exists(const struct host_path *path)
{
	return path->status.st_mode != 0;
}

/* Whether the way to `path` enters the real directory `directory`, and a link there leads out again. */
bool host_path_escapes(const struct host_path *path, const char *directory);
