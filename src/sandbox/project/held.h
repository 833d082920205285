/*
 * A project's held changes: what sandboxes in write mode have written to its masked and protected files. They are
 * stored like a reviewed sandbox (see project/review/sandbox.h), which all of the project's runs share.
 */
#pragma once

#include "container/container.h"

/* Before the mounts: makes the store and its layers, or finds them again after the project was renamed. */
int held_begin(const struct container *container, const struct oci_kept *kept);

/* After the last process has ended: names the changes that this run has added. A failure is a warning. */
void held_end(const struct container *container, const struct oci_kept *kept);
