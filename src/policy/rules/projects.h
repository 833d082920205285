/*
 * Which of an engine's binds is the project. The working directory decides, and a config does not say whether the
 * user or the image set that. So each other bind that looks like a project is guarded too.
 */
#pragma once

#include "policy/load/resolve.h"
#include "policy/rules/rules.h"

#define WORKSPACE "/workspace"

/*
 * Fills in the projects of `sources`, and returns the bind of the chosen one if it has any. `marked` is the directory
 * that the engine was started from if `init` has marked it, and else NULL.
 */
const struct engine_bind *projects_find(const struct plan *plan, const char *marked, struct policy_sources *sources);
