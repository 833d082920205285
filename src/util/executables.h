/*
 * The project's two executables, which are installed in one directory. Engines run the runtime, and people run the
 * tool. The tool needs an AppArmor profile on Ubuntu. The runtime must have none, because an engine's container
 * profile lets signals in only from unconfined programs and from a few that it names.
 */
#pragma once

#define RUNTIME_NAME PACKAGE_NAME
#define TOOL_NAME "agent-jail"

/* For callers that run from a sealed copy, and so cannot look beside their own file. */
#define RUNTIME_INSTALLED_PATH BINDIR "/" RUNTIME_NAME

/* The real path of the other executable, `name`, in the directory of the running one. */
const char *executable_beside_self(const char *name);
