/*
 * An MCP server runs outside the agent's sandbox, with grants that the agent lacks. So the agent must not be able to
 * write any code that the server runs. `writable` holds the paths that the agent can write.
 */
#pragma once

#include "policy/load/mcp.h"

/* Our PATH, without the directories that the agent can write. */
int mcp_search_path(struct strings writable, const char **path);

/* Refuses a server whose command or variables name a file that the agent can write. */
int mcp_check_command(struct strings writable, const char *search_path, const struct mcp_server *server);
