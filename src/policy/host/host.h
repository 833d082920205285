/* What the policy needs to know of the machine: who the caller is, and where a path leads. Nothing here changes it. */
#pragma once

#include "libocispec/json.h"

/* Whether we are the machine's root. Rootless Podman runs us as user 0 too, but of a user namespace. */
bool host_is_root(void);

/* The calling user's home, from $HOME or else /etc/passwd. Links are not resolved. NULL if the user has no home. */
const char *host_home(void);

/* Any user's home, from /etc/passwd alone. */
const char *host_home_of(uid_t uid);

/* $VARIABLE if that is an absolute path, else `in_home` below the home. NULL if there is neither. */
const char *host_base_directory(const char *variable, const char *in_home);

struct host_path {
	const char *written;   /* as it was given, but cleaned */
	const char *real;      /* with every link resolved */
	struct json_map links; /* each link on the way, in order: where it lies, and what it holds */
	struct stat status;    /* zeroed if there is no such file */
};

/*
 * Finds out where the absolute `path` leads. A missing file is no failure, and gets the real path under which it would
 * be created.
 */
int host_path_inspect(const char *path, struct host_path *found);

/*
 * The same for a path that may be out of this user's reach, which then keeps its written name and counts as missing.
 * Returns 1 if the file exists, 0 if it does not, or -1, as in util/look.h.
 */
int host_path_look(const char *path, struct host_path *found);

static inline bool host_path_exists(const struct host_path *path)
{
	return path->status.st_mode != 0;
}
