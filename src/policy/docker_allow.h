/*
 * `sandbox allow` for the owner of a Docker container's project, who cannot reach the container's state. The owner
 * writes the hosts to a file in their own state directory, and has Docker exec a command that does not exist. That runs
 * the runtime as root, which carries out the file's request and removes it. An image can ask for the same exec, as a
 * health check, but cannot write the file.
 */
#pragma once

#include "container/container.h"

#define DOCKER_ALLOW_COMMAND "/run/agent-runc-allow"

/*
 * For the user. Finds the container that binds the current directory or a parent, and has `name` if that is not NULL.
 * Returns 1 and sets *project to that bind's source, or 0 if there is none or the user may not use Docker, or -1.
 */
int docker_allow_ask(const char *name, struct strings patterns, const char **project);

/* For the runtime, in place of that exec. It starts no process, and so always fails. */
int docker_allow_serve(struct container *container);
