/* A seccomp profile: linux.seccomp with its names turned into numbers, and its entries into rules for libseccomp. */
#pragma once

#include <linux/filter.h>
#include <seccomp.h>

#include "libocispec/seccomp.h"
#include "util/parse/names.h"

enum {
	SECCOMP_ARGUMENTS = 6
};

/* A rule matches when all of its conditions hold. It has at most one condition for each argument. */
struct seccomp_rule {
	struct strings names;
	uint32_t action;
	struct LIST(struct scmp_arg_cmp) conditions;
};

struct seccomp_profile {
	uint32_t default_action;
	struct LIST(uint32_t) architectures; /* The native architecture is covered even if it is not listed. */
	struct LIST(struct seccomp_rule) rules;
	unsigned flags;
	bool notifies;
};

/*
 * Fills a zeroed `profile`. The spec leaves open how rules combine, so they combine as under runc. A rule that
 * repeats the default action is dropped. The first rule without conditions beats all others for its call. If an entry
 * tests one argument twice, any one of its conditions is enough.
 */
int seccomp_profile_read(struct seccomp_profile *profile, const struct oci_seccomp *seccomp);

/*
 * Allows the namespace and mount calls. An engine's profile allows them only to a container with CAP_SYS_ADMIN, but a
 * nested sandbox gains that capability later, in a user namespace of its own.
 */
void seccomp_profile_permit_nesting(struct seccomp_profile *profile);

/* Tells whether the profile lets programs of this architecture run, and this machine can run them. */
bool seccomp_profile_covers(const struct seccomp_profile *profile, uint32_t architecture);

/* Has libseccomp compile the profile. Calls that libseccomp does not know are skipped. */
int seccomp_library_compile(const struct seccomp_profile *profile, struct sock_fprog *program);

/* The names that linux.seccomp may use. */
extern const struct name seccomp_actions[], seccomp_operators[], seccomp_architectures[], seccomp_flags[];

/* Lists the flags that the running kernel supports. */
struct strings seccomp_supported_flag_names(void);
