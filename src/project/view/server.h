/* The server's loop. */
#pragma once

#include "util/list.h"

struct server {
	int fuse;     /* /dev/fuse, with the mount made */
	int control;  /* to the runtime, which sends the container's pidfd */
	int listener; /* see protocol.h */
	int replayer;
	const char *below;           /* the directory that is mounted, relative to the top */
	struct strings config_files; /* git's configuration outside the repository */
};

/* Serves until the container has ended. */
int server_run(struct server *server);
