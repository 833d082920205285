/* The end of a run that has changed the real project (project/undo/journal.h). */
#pragma once

#include "container/container.h"

/* Tells how many files the run has changed, and trims the project's store of old states. A failure is a warning. */
void changed_end(const struct container *container, const struct oci_kept *held);
