/* Whether a container lives. Its pid counts only while the process with it is the one that we started. */
#pragma once

#include "container/container.h"

/* A pidfd of the container's first process. Fails with errno ESRCH if that has ended. */
int status_open_init(const struct container *container);

/* Whether the process has ended. With `wait` this returns only once it has. */
bool status_has_ended(int pidfd, bool wait);

const char *status_name(enum container_status status);

/* The state that hooks and listeners are told, at a point where the caller knows it best. */
struct oci_state status_describe(const struct container *container, enum container_status status, pid_t pid);
