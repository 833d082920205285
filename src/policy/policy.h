/*
 * The policy is a step from config to config. It may look at the host but changes nothing on it, so a
 * dry run prints the very plan that runs.
 *
 * This is the way in for an engine's bundle. The jail, which makes its own config, calls policy_resolve
 * and rules_apply itself.
 */
#pragma once

#include "libocispec/config.h"
#include "policy/changes.h"

struct policy_request {
	const char *profile;
	bool profile_is_flag;   /* rather than the name that we were called by */
	struct json_map flags;  /* policy keys given as flags, in order */
	const char *id;         /* NULL if no container is being made */
	const char *bundle;     /* absolute */
	const char *state_root; /* where containers' states are, which no bind may expose */
};

/* Rewrites an engine's config under the requested policy, or refuses it. */
int policy_apply(struct oci_config *config, const struct policy_request *request, struct policy_changes *changes);

/* For create and run, once the policy has passed: has the request hold when Podman restarts the container. */
int policy_remember(const struct policy_request *request);
