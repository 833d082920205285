/* The six kinds of hook. Each runs in the caller's namespaces, with the container's state as its input. */
#pragma once

#include "container/container.h"

enum hook_kind {
	HOOK_PRESTART,
	HOOK_CREATE_RUNTIME,
	HOOK_CREATE_CONTAINER,
	HOOK_START_CONTAINER,
	HOOK_POSTSTART,
	HOOK_POSTSTOP,
};

int hooks_check(const struct oci_config *config);

/* Stops at the first failure, but for poststop hooks, whose failures are warnings. The config must be loaded. */
int hooks_run(const struct container *container, enum hook_kind kind, pid_t pid);

/* For the features command. */
struct strings hook_names(void);
