/*
 * Stdio MCP servers run outside the sandbox. It sees ROOT/ID/mcp, which holds a socket for each server and
 * the bridge, a program that joins its own standard streams to one of those:
 *
 *	agent ──> /run/mcp/bridge NAME ──> NAME.sock ──> supervisor ──> a new jail, with the server in it
 *
 * The socket says which server is meant, so nothing outside parses what the sandbox sends.
 */
#pragma once

#define MCP_STATE "mcp" /* the directory in the state directory that the sandbox sees at MCP_DIRECTORY */
#define MCP_DIRECTORY "/run/mcp"
#define MCP_BRIDGE MCP_DIRECTORY "/bridge"
#define MCP_BRIDGE_PROGRAM PKGLIBEXECDIR "/agent-runc-bridge"
#define MCP_SOCKET_SUFFIX ".sock"

/*
 * This program under that name, with ROOT, ID and NAME, is a server's supervisor (jail/mcp_supervisor.h). Its
 * descriptor 0 is the listening socket, and 1 a pidfd of the container.
 */
#define MCP_SUPERVISOR_NAME "agent-runc-mcp-supervisor"
