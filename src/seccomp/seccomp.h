/*
 * System call filters.
 *
 * A container gets one BPF program, made of its seccomp profile (profile.h) and, in a sandbox, of the deny list
 * (deny_list.h). Compiling the program (compile.h) is slow compared with a start, so programs are cached.
 *
 * The filter shrinks the part of the kernel that a hostile workload can attack. The workload controls every bit of
 * a call's arguments and may use any ABI that the machine runs, so each denial holds in the 32-bit ABIs too and
 * ignores the bits that the kernel ignores. Whoever can write the cache chooses the filter of later containers, so the
 * cache lies in the runtime's private state directory.
 */
#pragma once

#include <linux/filter.h>

#include "libocispec/config.h"

struct seccomp_filter {
	struct sock_fprog program; /* Its length is 0 if there is nothing to load. */
	unsigned flags;
	bool notifies;
};

/*
 * Makes one filter of linux.seccomp and the deny list. `cache` is a private directory that no container can reach.
 * A damaged cache entry is replaced, and a cache that cannot be written only costs time.
 */
int seccomp_prepare(struct seccomp_filter *filter, const struct oci_config *config, int cache);

/* Loads the filter into this process. Sets *listener to the descriptor for SCMP_ACT_NOTIFY, or to -1. */
int seccomp_install(const struct seccomp_filter *filter, int *listener);
