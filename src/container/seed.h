/*
 * Makes an agent's state directories, and copies the user's settings and instructions into them. Sandboxes
 * write there, even meanwhile, so no link in them is followed, and a file is replaced, never written into.
 */
#pragma once

#include "libocispec/agent.h"

/* Of two versions of a file the newer stays. A seed that cannot be copied is only a warning. */
int seed_agent_state(const struct oci_agent *agent);
