/* Where the project guards meet a container's life cycle. None does anything without a project. */
#pragma once

#include "container/container.h"

/* Before the first process exists. First it sweeps for runs that ended with nobody left to do it. */
int guarding_begin(const struct container *container);

/* The host's directory with the sandbox's copies of git files, or NULL if there are none. */
const char *guarding_copies(const struct container *container);

/* After the last process has ended. What it cannot finish is a warning, and is tried again at the next begin. */
void guarding_end(const struct container *container);
