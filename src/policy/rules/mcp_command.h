/* An MCP server's command runs outside, with grants that the agent lacks, so the agent must not write what it runs. */
#pragma once

#include "policy/load/mcp.h"
#include "policy/rules/rules.h"

/* Our PATH, without the directories that the agent can write. */
const char *mcp_search_path(const struct plan *plan);

/* Refuses a server whose command or variables name a file that the agent can write. */
int mcp_check_command(const struct plan *plan, const struct mcp_server *server);
