/* "agentRunc.agent": what is prepared on the host for a coding agent. */
#pragma once

#include "libocispec/json.h"

/* A file or tree that the agent's state starts with. It has a source or defaults. */
struct oci_seed {
	const char *path;     /* relative to the store */
	const char *source;   /* a real path on the host */
	struct strings keys;  /* if not empty, only these top-level settings are copied */
	const char *defaults; /* settings that the file gets unless it has them */
};

/* A stdio MCP server, which gets a jail of its own for each connection. */
struct oci_mcp_server {
	const char *name;
	struct strings command;
	const char *profile;
	struct json_map flags; /* policy keys, in order */
};

struct oci_agent {
	const char *store;          /* the agent's state on the host; a sandbox can write only below it */
	struct strings directories; /* in the store; each is bound into the sandbox */
	struct LIST(struct oci_seed) seeds;

	struct LIST(struct oci_mcp_server) mcp_servers;
	struct strings mcp_supervisor; /* the command that serves one server's socket; see sandbox/mcp.h */
	const char *mcp_search_path;   /* the servers' PATH: ours without what the sandbox can write */
};

extern const struct json_type oci_agent_type;
