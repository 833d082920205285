/* Whether a container lives. Its pid counts only while the process with it is the one that we started. */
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

/* The state that hooks and listeners are told, at a point where the caller knows it best. */
struct oci_state status_describe(const struct container *container, enum container_status status, pid_t pid);
