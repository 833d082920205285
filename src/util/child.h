/*
 * Calls a function in a forked child, for a step that cannot be undone, such as entering a user namespace. The
 * function's result comes back as if it had run here: a failure brings its message and its errno along. `what` names
 * the child in messages, as in "the firewall's loader".
 */
#pragma once

#include "util/common.h"

/* Waits until the child has ended. */
int child_call(const char *what, int (*function)(void *context), void *context);

/*
 * Only starts the child, which closes every descriptor but `kept` (-1 for none), so that it holds none of our locks
 * and none of an engine's pipes. Returns a descriptor for child_result. The child is not reaped.
 */
int child_start(const char *what, int (*function)(void *context), void *context, int kept);

/* Waits for the function's result, but not for the child's exit, which can be slow. The caller closes `report`. */
int child_result(const char *what, int report);

/* For any child: closes every descriptor from `first` up, except the `count` in `kept`, where -1 stands for none. */
int descriptors_close_from(int first, const int *kept, size_t count);
