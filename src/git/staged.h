/* Even "git status" rewrites the index, to refresh file times. So indexes are compared by a digest of what they stage.
 */
#pragma once

#include <stdint.h>

#include "util/bytes.h"

/* Returns the digest, or 0 for an index that is empty, split or damaged. */
uint64_t staged_digest_of(struct bytes index);

/* Returns the digest of the index at `path` below the directory `top`, or 0 if `top` is -1. */
uint64_t staged_digest(int top, const char *path);
