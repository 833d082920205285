/*
 * Finds the project among an engine's binds. The working directory decides, but a config does not say whether the user
 * or the image set that. So every other bind that looks like a project is guarded too.
 */
#pragma once

#include "policy/load/resolve.h"
#include "policy/rules/rules.h"

#define WORKSPACE "/workspace"

/*
 * Fills in the projects of `sources`, and sets *chosen to the main project's bind or to NULL. `marked` is the directory
 * that the engine was started from if "agent-runc init" has marked it, and else NULL.
 */
int projects_find(const struct plan *plan, const char *marked, struct policy_sources *sources,
		  const struct engine_bind **chosen);
