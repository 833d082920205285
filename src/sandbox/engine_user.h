/*
 * Under an engine that runs as root, a project's owner who may use that engine keeps the project's held changes in
 * their own state directory, and gets a copy of the audit log there. That directory is written only as that user.
 */
#pragma once

#include "libocispec/config.h"

/* Calls `function` in a child that has become that user, or in this process if the sandbox has no such user. */
int engine_user_call(const struct oci_config *config, int (*function)(void *context), void *context);
