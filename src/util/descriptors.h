/* Closing what a child must not hold. */
#pragma once

#include <stddef.h>

/* Really closes every descriptor from `first` up, but for the `count` in `kept`, where -1 stands for none. */
int descriptors_close_from(int first, const int *kept, size_t count);
