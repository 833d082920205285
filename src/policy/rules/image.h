/* Looking into the container's root, whose links are the image's to choose. */
#pragma once

#include "policy/rules/rules.h"

/* A descriptor, or -1 with no failure recorded: a root that cannot be opened is the launcher's to report. */
int image_open(const struct plan *plan);

/* Where the image's links lead the directory `path`, or NULL if they lead to none. `root` may be -1. */
const char *image_follow(int root, const char *path);

/* False if `root` is -1. */
bool image_has(int root, const char *path);
