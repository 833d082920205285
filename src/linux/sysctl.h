/* linux.sysctl. Only values that belong to one of the container's own namespaces can be set. */
#pragma once

#include "linux/namespaces.h"

int sysctl_check(struct json_map values, const struct namespaces *namespaces);

/* Sets the values. Call it inside the container's namespaces. */
int sysctl_apply(struct json_map values);
