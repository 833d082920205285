/* The one way in which a container is taken down, be it whole or half made. */
#pragma once

#include "container/container.h"

/*
 * Needs the lock, and the first process gone. Removes what the record names, and the record last, so a
 * failure can be tried again.
 */
int delete_remains(struct container *container);

/* What container_delete does, for a container that is open already. Takes the lock. */
int delete_open(struct container *container, bool force);
