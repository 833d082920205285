/*
 * A process's user, groups, capabilities and session keyring. Run and exec share this code, so that neither can forget
 * one of the five capability sets (CVE-2022-29162).
 */
#pragma once

#include "libocispec/process.h"

/* Each set is a bit mask. */
struct capabilities {
	uint64_t bounding, effective, inheritable, permitted, ambient;
};

/* A name that the kernel does not know gets a warning, as the spec asks. NULL gives five empty sets. */
struct capabilities capabilities_parse(const struct oci_capabilities *names);

/* Removes from every set the capabilities that `ceiling` does not name. */
void capabilities_limit(struct capabilities *sets, struct strings ceiling);

/* Lists the names that the kernel knows, such as "CAP_CHOWN", for the features command. */
struct strings capability_names(void);

/*
 * Makes this process non-dumpable, which keeps the container's processes out of its memory and descriptors
 * (CVE-2016-9962). A change of ids can undo that, so the functions below do it again.
 */
int credentials_hide(void);

/* In a user namespace, switches to ids that are mapped there, so that the files made during setup have an owner. */
int credentials_for_setup(const struct oci_user *user);

/* Switches to the workload's user and capabilities for good. With `keep_groups`, the supplementary groups stay. */
int credentials_assume(const struct oci_user *user, struct capabilities capabilities, bool keep_groups);

/* Replaces the caller's session keyring with a keyring that only this container's processes share. */
int credentials_join_keyring(const char *container_id);
