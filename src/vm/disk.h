/* The guest's disk: a sparse file, which the host formats once and never reads. */
#pragma once

#include "vm/parts.h"

/* Each returns an inheritable descriptor. A scratch disk's file has no name, so it cannot outlast the run. */
int vm_disk_scratch(const struct vm_parts *parts, uint64_t size);

/* The disk of the named sandbox in `directory`. It has `size` if it is new. */
int vm_disk_kept(const struct vm_parts *parts, uint64_t size, const char *directory);
