/*
 * The policy turns one OCI config into a safer one. load/ resolves the layers of settings into a constant policy, and
 * rules/ rewrites the config to obey that or refuses it. Both ask host/ about the machine, and change nothing on it, so
 * a dry run prints the very plan that runs.
 *
 * The operator's files and flags are trusted. The image is not, and it can set annotations, variables, volumes and the
 * working directory. Nor is the project, which an earlier sandbox may have written. Those can only tighten.
 *
 * This header is the way in for an engine's bundle. The jail, which makes its own config, calls policy_resolve and
 * rules_apply itself.
 */
#pragma once

#include "libocispec/config.h"
#include "policy/changes.h"

struct policy_request {
	const char *profile;
	bool profile_is_flag;   /* the profile came from a flag, not from the name that we were run by */
	struct json_map flags;  /* policy keys given as flags, in order */
	const char *id;         /* NULL if no container is being made */
	const char *bundle;     /* absolute */
	const char *state_root; /* where containers' states are, which no bind may expose */
};

/* Rewrites an engine's config under the requested policy, or refuses it. */
int policy_apply(struct oci_config *config, const struct policy_request *request, struct policy_changes *changes);

/*
 * For create and run, after policy_apply: saves the request, so that it still holds when Podman restarts the container.
 */
int policy_remember(const struct policy_request *request);
