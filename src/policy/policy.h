/*
 * The policy is a step from config to config. It may look at the host but changes nothing on it, so a
 * dry run prints the very plan that runs.
 */
#pragma once

#include "libocispec/config.h"

/* One thing that the policy changed in the config. */
struct policy_change {
	const char *key;   /* the policy key or rule behind it */
	const char *layer; /* who asked: a profile, a file, a flag, an annotation */
	const char *what;
};
struct policy_changes LIST(struct policy_change);

struct policy_request {
	const char *profile;
	struct json_map flags; /* policy keys given as flags, in order */
	const char *id;        /* NULL if no container is being made */
	const char *bundle;    /* absolute */
};

/* Rewrites an engine's config under the requested policy, or refuses it. */
int policy_apply(struct oci_config *config, const struct policy_request *request,
		 struct policy_changes *changes);
