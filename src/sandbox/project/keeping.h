/* Ties a stored sandbox (see project/review/sandbox.h) to the container that runs in it. */
#pragma once

#include "container/container.h"
#include "project/review/review.h"

/* Before the mounts: makes the layers, and claims the sandbox. Fails, and sets kept.found_running, if another has it.
 */
int keeping_begin(const struct container *container);

/* After the last process has ended: settles the changes, and tells the user. A failure is a warning. */
void keeping_end(const struct container *container);

/* Opens the container that has the sandbox now, if there is one. */
bool keeping_find_container(const struct sandbox *sandbox, struct container *container);
bool keeping_is_running(const struct sandbox *sandbox);
