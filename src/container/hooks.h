/* The OCI hooks. Each runs in the namespaces of the process that calls hooks_run, with the state as its input. */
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

/* Stops at the first failure, except that a failed poststop hook is only a warning. The config must be loaded. */
int hooks_run(const struct container *container, enum hook_kind kind, pid_t pid);

/* The names that the `features` command prints. */
struct strings hook_names(void);
