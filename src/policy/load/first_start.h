/*
 * Podman passes runtime flags, and its working directory, only from the command at hand. So what a
 * container's first start was given is kept in its bundle, which lasts until the container is removed.
 */
#pragma once

#include "libocispec/json.h"

struct first_start {
	uint32_t format; /* 0 if there has been no start */
	const char *profile;
	struct json_map flags;
	const char *directory; /* NULL if it had been deleted */
	bool marked;           /* whether `agent-runc init` had marked that */
};

int first_start_load(const char *bundle, struct first_start *start);

/* Leaves an earlier record as it is. */
int first_start_save(const char *bundle, struct first_start start);
