/* Following a host path link by link, so that the same path can lead to the same place inside. */
#pragma once

#include <sys/stat.h>

#include "jail/jail.h"

struct trail {
	const char *end; /* a real path */
	struct stat status;
	struct json_map links; /* each link passed, and what it holds */
};

/*
 * False if the absolute `path` leads nowhere. So it does at any link that a sandbox can have written:
 * what one run leaves behind must not choose what the next one sees.
 */
bool trail_follow(const struct jail *jail, const char *path, struct trail *trail);

/* Lays the trail's links inside. */
void trail_lay(struct jail *jail, const struct trail *trail);
