/* Capability sets as bit masks, and their names. */
#pragma once

#include "libocispec/process.h"

struct capabilities {
	uint64_t bounding, effective, inheritable, permitted, ambient;
};

/* A name that the kernel does not know gets a warning, as the spec asks. NULL gives five empty sets. */
struct capabilities capabilities_parse(const struct oci_capabilities *names);

/* Removes from every set the capabilities that `ceiling` does not name. */
void capabilities_limit(struct capabilities *sets, struct strings ceiling);

/* Call these before and after a change of user. A capability that the runtime lacks is left out, with a warning. */
int capabilities_before_setuid(struct capabilities *sets);
int capabilities_after_setuid(const struct capabilities *sets);

/* Lists the names that the kernel knows, such as "CAP_CHOWN", for the features command. */
struct strings capability_names(void);
