/*
 * The host's sensitive places: credentials, homes, engine sockets and our own data. No sandbox is given one by
 * accident, neither directly nor through a parent directory, a link or a bind mount.
 */
#pragma once

#include "policy/host/host.h"

struct sensitive_home;
struct sensitive_place;

/* Set `state_root` and zero the rest. The lists are filled at the first query. */
struct sensitive {
	const char *state_root; /* where containers' states are */

	struct LIST(struct sensitive_home) homes;
	struct LIST(struct sensitive_place) places;
};

/* Sets *what to what binding `path` would expose, such as "credentials (/home/u/.ssh)", or to NULL for nothing. */
int exposure_find(struct sensitive *sensitive, const struct host_path *path, bool writable, const char **what);

/* The same for a caller that can do without the path. A path that cannot be checked counts as exposing something. */
const char *exposure_of(struct sensitive *sensitive, const struct host_path *path, bool writable);
