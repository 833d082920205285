/* The MCP supervisor: for each connection to one server's socket, it runs that server in a jail. See sandbox/mcp.h. */
#pragma once

/* Returns when the container has ended, and its servers after it. */
int mcp_supervise(const char *root, const char *id, const char *name);
