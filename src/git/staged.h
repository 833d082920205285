/* Even "git status" rewrites git's index, with fresh file times. That is no change, so what it stages is compared. */
#pragma once

#include <stdint.h>

#include "util/bytes.h"

/* A digest of what it stages, or 0 if that cannot be told. */
uint64_t staged_digest_of(struct bytes index);

/* The same for the file at `path`. `top` may be -1. */
uint64_t staged_digest(int top, const char *path);

/* The same again, but a large index is read only if it has changed since the file `memory` was written. */
uint64_t staged_digest_remembered(int top, const char *path, const char *memory);
