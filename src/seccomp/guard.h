/* sandbox.syscall_guard: what a sandbox may not do, whatever its seccomp profile permits. */
#pragma once

#include "libocispec/sandbox.h"
#include "seccomp/profile.h"

enum guard_relation {
	GUARD_ANYTHING,
	GUARD_HAS_A_BIT_OF,
	GUARD_IS_ONE_OF,
	GUARD_IS_NONE_OF,
};

/* Looks at an argument's low 32 bits, as the kernel does: junk in the rest must not get a call past. */
struct guard_test {
	uint32_t argument;
	enum guard_relation relation;
	uint32_t values[6]; /* up to the first 0 */
};

/* The call fails with `error` if both tests hold. Free of pointers and padding, to serve in a cache key. */
struct guard_denial {
	char call[24];
	uint32_t error;
	struct guard_test tests[2];
};
struct guard_denials LIST(struct guard_denial);

struct guard_denials seccomp_guard_denials(const struct oci_sandbox *sandbox);

/* Engines' profiles tie these calls to CAP_SYS_ADMIN, which a nested sandbox has in its own namespace. */
void seccomp_guard_permit_nesting(struct seccomp_profile *profile);
