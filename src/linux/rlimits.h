/* process.rlimits, in two steps: only the host's root may raise a limit, and a low one could starve set-up. */
#pragma once

#include "libocispec/process.h"

int rlimits_check(const struct oci_process *process);

/* Before any user namespace: lifts the hard limits that are too low, and lowers none. */
int rlimits_make_room(const struct oci_process *process);

int rlimits_apply(const struct oci_process *process);
