/* "agentRunc.agent": what is prepared on the host for a coding agent. */
#pragma once

#include "libocispec/json.h"

/* A file or tree that the agent's state starts with. It has a source, defaults or an ending. */
struct oci_seed {
	const char *path;     /* relative to the store */
	const char *source;   /* a real path on the host */
	struct strings keys;  /* if not empty, only these top-level settings are copied */
	const char *defaults; /* settings that the file gets unless it has them */
	const char *ending;   /* text that the file gets at its end, unless it has that */
	bool forced;          /* it is applied at every start, and overrides the file's own settings */
};

/* A part of the login, which all of the agent's projects share. */
struct oci_login {
	const char *path;    /* relative to the store */
	struct strings keys; /* if not empty, only these top-level members of the JSON file belong to the login */
};

/* A stdio MCP server, which gets a jail of its own for each connection. */
struct oci_mcp_server {
	const char *name;
	struct strings command;
	const char *profile;
	struct json_map flags; /* policy keys, in order */
};

struct oci_agent {
	const char *store;          /* the project's state on the host; a sandbox can write only below it */
	struct strings directories; /* in the store; each is bound into the sandbox */
	struct LIST(struct oci_seed) seeds;

	const char *shared_login; /* a directory on the host, which no sandbox sees */
	struct LIST(struct oci_login) logins;

	/* Only for a new store, so not part of the JSON. See sandbox/agent_upgrade.h. */
	const char *former_store, *project, *transcripts;

	struct LIST(struct oci_mcp_server) mcp_servers;
	struct strings mcp_supervisor; /* the command that serves one server's socket; see sandbox/mcp.h */
	const char *mcp_search_path;   /* the servers' PATH: ours without what the sandbox can write */
};

extern const struct json_type oci_agent_type;
