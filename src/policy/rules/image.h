/* Looking into the container's root, whose links are the image's to choose. */
#pragma once

#include "policy/rules/rules.h"

/* Opens the root, or the volume that is bound over it. Failure gives -1 and no message: the launcher will report it. */
int image_open(const struct plan *plan);

/* Where the image's links lead the directory `path`, or NULL if they lead to none. `root` may be -1. */
const char *image_follow(int root, const char *path);

/* False if `root` is -1. */
bool image_has(int root, const char *path);

/* Whether a mount point can be created in the root. None can if the root lies on a read-only mount. */
bool image_takes_mount_points(const struct plan *plan, int root);
