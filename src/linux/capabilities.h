/* Capability sets as bit masks, and their names. */
#pragma once

#include "libocispec/process.h"

struct capabilities {
	uint64_t bounding, effective, inheritable, permitted, ambient;
};

/* As the spec asks, a name that the kernel does not know gets a warning. NULL is five empty sets. */
struct capabilities capabilities_parse(const struct oci_capabilities *names);

/* Takes from every set what is not in `ceiling`. */
void capabilities_limit(struct capabilities *sets, struct strings ceiling);

/* A change of user needs these two around it. What we do not hold ourselves is left out, with a warning. */
int capabilities_before_setuid(struct capabilities *sets);
int capabilities_after_setuid(const struct capabilities *sets);

/* "CAP_CHOWN" and the rest, for the features command. */
struct strings capability_names(void);
