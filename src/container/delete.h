/* Deletion, which is the same for a whole container and for a half-made one. */
#pragma once

#include "container/container.h"

/*
 * The caller holds the lock, and the first process has ended. Removes what the record names, and the record last, so a
 * failed deletion can be repeated.
 */
int delete_remains(struct container *container);

/* What container_delete does, for a container that is open already. Takes the lock. */
int delete_open(struct container *container, bool force);
