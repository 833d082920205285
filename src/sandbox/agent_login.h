/*
 * An agent's login is the only state that its projects share. A refresh of a token voids the old one, and agents save
 * the new one by renaming a file, which neither a bind nor a link would carry. So each project has a copy of the login,
 * and a small process beside each sandbox keeps that copy in step with the shared one.
 */
#pragma once

#include "libocispec/agent.h"

struct launch;

/* The name, in the directory of the shared login, of the part that the agent keeps at `path`. */
const char *agent_login_name(const char *path);

/* Hands on a login that the project has changed, or else takes one that another project has. */
int agent_login_sync(const struct oci_agent *agent);

/* Makes the login in the agent's former state the shared one, unless the directory for that exists already. */
int agent_login_import(const struct oci_agent *agent);

/* Removes the login from a copy of the former state, since the shared login may have been refreshed meanwhile. */
int agent_login_drop_copy(const struct oci_agent *agent, const char *copy);

/* Starts the process that calls agent_login_sync at each change, until the container ends. */
int agent_login_watch(struct launch *launch);
