/* The values of the key `mcp`, which are objects. Each setting's `details` is a struct mcp_server. */
#pragma once

#include "policy/load/secret.h"

/* It has a command or a URL. */
struct mcp_server {
	const char *name;

	struct strings command;
	const char *profile;
	struct json_map policy;
	const char *project; /* "read-only" or "write" for the agent's project, or NULL for none */

	struct secret http;
};

/* For the key table. The first only fails. */
int value_mcp_server(struct setting *value);
int object_mcp_server(const struct layer *layer, const struct json_node *node, struct setting *value);
