/* What a jail was refused, for its user at exit. */
#pragma once

#include "container/container.h"

/* Warns of each refused host, and names the flags that would allow them. */
void gateway_summary(const struct container *container);
