/*
 * Compiled filters, in a fixed number of files. A hash of the key only picks the file: each holds its whole
 * key and a checksum, so a collision, a cut or damage is a miss, and the next store replaces the file.
 */
#pragma once

#include <linux/filter.h>

#include "seccomp/guard.h"
#include "seccomp/profile.h"
#include "util/file.h"

/* All that a program depends on, with the versions of this runtime and of libseccomp. */
struct bytes seccomp_cache_key(const struct seccomp_profile *profile, struct guard_denials denials);

bool seccomp_cache_find(int cache, struct bytes key, struct sock_fprog *program);

/* Does its best: a failure only makes the next start slower. */
void seccomp_cache_store(int cache, struct bytes key, struct sock_fprog program);
