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
	const char *directory; /* Podman's working directory, or NULL if that had been deleted */
	bool marked;           /* whether `agent-runc init` had marked that directory */
};

int first_start_load(const char *bundle, struct first_start *start);

/* Saves the record, unless there is one already. */
int first_start_save(const char *bundle, struct first_start start);
