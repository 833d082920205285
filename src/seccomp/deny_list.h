/* The deny list: the system calls that no sandbox may make, whatever its seccomp profile allows. */
#pragma once

#include "libocispec/sandbox.h"

enum denial_relation {
	DENIAL_ANYTHING,
	DENIAL_HAS_A_BIT_OF,
	DENIAL_IS_ONE_OF,
	DENIAL_IS_NONE_OF,
};

/* A test reads only the low 32 bits of an argument, as the kernel does, so the high bits cannot get a call past it. */
struct denial_test {
	uint32_t argument;
	enum denial_relation relation;
	uint32_t values[6]; /* Unused entries are 0. */
};

/* The call fails with `error` if both tests hold. The structure goes into a cache key, so it has no pointers or
 * padding. */
struct denial {
	char call[24];
	uint32_t error;
	struct denial_test tests[2];
};
struct deny_list LIST(struct denial);

/* The list is empty for a container that is not a sandbox. */
struct deny_list deny_list_for(const struct oci_sandbox *sandbox);
