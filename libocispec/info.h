/* "agentRunc.info": what a sandbox may know of its own policy, so that `why` can answer. None of it is secret. */
#pragma once

#include "libocispec/gateway.h"
#include "libocispec/guards.h"

/* One value of a policy key, and the layer that set it. */
struct oci_setting {
	const char *key, *value, *layer;
};

struct oci_info {
	const char *project;     /* on the host, or NULL */
	const char *destination; /* where the sandbox sees the project */
	bool mcp_server;         /* the sandbox is the jail of another's MCP server */
	bool mounted;            /* the sandbox sees the directory that sandbox/info.h describes */
	struct LIST(struct oci_setting) settings;
};

/* The file in that directory. */
struct oci_info_file {
	const char *name;
	struct oci_info info;
	struct json_map places; /* from each mount point to one of the words in sandbox/info.h */
	struct oci_guard_globs globs;
	struct strings git_configs; /* these two are as in struct oci_guards, and are of use only outside */
	const char *tree_state;
	struct oci_egress_rules rules;
};

extern const struct json_type oci_info_type, oci_info_file_type;
