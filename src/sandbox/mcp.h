/*
 * Stdio MCP servers run outside the sandbox. The sandbox sees a directory with a socket for each server, and with the
 * bridge, a program that connects its own standard streams to one of those sockets:
 *
 *	agent ──> /run/mcp/bridge NAME ──> NAME.sock ──> MCP supervisor ──> a new jail, with the server in it
 *
 * The socket says which server is meant, so nothing outside parses what the sandbox sends.
 *
 * This feature knows nothing of jails. For each socket it runs the command that the config names as the supervisor,
 * with three more arguments: the state root, the container's id and the server's name. That command's descriptor 0
 * is the listening socket, and its descriptor 1 is a pidfd of the container.
 */
#pragma once

#define MCP_STATE "mcp" /* the directory in the state directory that the sandbox sees at MCP_DIRECTORY */
#define MCP_DIRECTORY "/run/mcp"
#define MCP_BRIDGE MCP_DIRECTORY "/bridge"
#define MCP_SOCKET_SUFFIX ".sock"
