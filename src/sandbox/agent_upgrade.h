/*
 * Version 0.1.0 kept one state for all of an agent's projects. That state is never changed or removed. If the audit
 * log shows that only one project used it, that project starts with a copy. Otherwise a project gets its own
 * transcripts, where the preset can tell which those are.
 */
#pragma once

#include "libocispec/sandbox.h"

/* Copies what belongs to the sandbox's project from the agent's former state into the empty directory `store`. */
int agent_upgrade(const struct oci_sandbox *sandbox, const char *store);
