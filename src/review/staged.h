/* Even "git status" rewrites git's index, with fresh file times. That is no change, so what it stages is compared. */
#pragma once

#include <stdint.h>

/* A digest of what the index at `path` stages, or 0 if that cannot be told. `top` may be -1. */
uint64_t staged_digest(int top, const char *path);
