/* Whether a container is alive. A pid can be reused, so the recorded start time of its process is checked too. */
#pragma once

#include "container/container.h"

enum {
	END_SECONDS_MAX = 10
};

/* Looks for the container's first process. Returns 1 with a pidfd, 0 if the process has ended, or -1. */
int status_find_init(const struct container *container, int *pidfd);

/* Returns that pidfd, and fails if the container is not running. */
int status_open_init(const struct container *container);

bool status_has_ended(int pidfd);

/* Waits for a process that was told to end. Returns false if it still runs after END_SECONDS_MAX. */
bool status_wait_for_end(int pidfd);

const char *status_name(enum container_status status);

/* The state for OCI hooks and seccomp listeners, with a status and a pid that may not be recorded yet. */
struct oci_state status_describe(const struct container *container, enum container_status status, pid_t pid);
