/* The values of the key `mcp`, which are objects. Each setting's `details` is a struct mcp_server. */
#pragma once

#include "policy/load/secret.h"

/* A server has either a command or, in `http`, a URL. */
struct mcp_server {
	const char *name;

	struct strings command;
	const char *profile;
	struct json_map policy;
	const char *project; /* "read-only" or "write" for the agent's project, or NULL for none */

	struct secret http;
};
