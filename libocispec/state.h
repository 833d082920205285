/* A container's state, as the state command prints it and as hooks and seccomp listeners get it. */
#pragma once

#include "libocispec/json.h"

struct oci_state {
	const char *oci_version, *id, *status;
	int32_t pid; /* always written; 0 once stopped */
	const char *bundle;
	struct json_map annotations;

	/* Beyond the spec, as in runc. */
	const char *rootfs, *created, *owner;
};

/* What a seccomp listener is sent along with its descriptor. */
struct oci_process_state {
	const char *oci_version;
	struct strings fds;
	int32_t pid;
	const char *metadata;
	struct oci_state state;
};

extern const struct json_type oci_state_type, oci_process_state_type;
