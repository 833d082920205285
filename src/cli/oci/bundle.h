/* Reads a bundle, and turns its config.json into the config that would run. */
#pragma once

#include "cli/globals.h"
#include "policy/policy.h"

struct bundle_options {
	const char *directory, *config;
};

/* For a table whose `struct tag` has a member `bundle` of that type. */
#define BUNDLE_FLAGS(tag)                                                                                 \
	FLAG(tag, bundle.directory, "bundle", 'b', "DIR", "the bundle (default: the current directory)"), \
		FLAG(tag, bundle.config, "config", 0, "FILE", "read FILE in place of the bundle's config.json")

struct bundle_plan {
	struct policy_request request;
	struct oci_config config;
	struct policy_changes changes;
};

/* Reads the config and applies the policy. `id` is NULL if no container is being made. */
int bundle_plan(struct bundle_plan *plan, const struct bundle_options *options, const struct globals *globals,
		const char *id);
