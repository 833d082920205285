/* The places on the host that no sandbox is given by accident, neither directly nor through a parent. */
#pragma once

#include "policy/host/host.h"
#include "util/list.h"

struct sensitive_home;
struct sensitive_place;

/* Set the first member and zero the rest: the host is looked at on first use. */
struct sensitive {
	const char *state_root; /* where containers' states are */

	struct LIST(struct sensitive_home) homes;
	struct LIST(struct sensitive_place) places;
};

/* What binding `path` would expose, such as "credentials (/home/u/.ssh)", or NULL for nothing. */
const char *exposure_of(struct sensitive *sensitive, const struct host_path *path, bool writable);
