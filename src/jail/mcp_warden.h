/* Gives each connection to one MCP server's socket a jail with that server in it. See container/mcp.h. */
#pragma once

/* Returns when the container has ended, and its servers after it. */
int mcp_warden_main(int argc, char **argv);
