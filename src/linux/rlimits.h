/*
 * process.rlimits. They are set in two steps, because only the host's root may raise a hard limit, while a low
 * limit could make the container's setup fail.
 */
#pragma once

#include "libocispec/process.h"

int rlimits_check(const struct oci_process *process);

/* Raises the hard limits that are too low, and lowers none. Call it before entering a user namespace. */
int rlimits_make_room(const struct oci_process *process);

/* Sets the limits as the config gives them. Call it once the setup is done. */
int rlimits_apply(const struct oci_process *process);
