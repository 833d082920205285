/* linux.seccomp with its words turned into numbers, and its entries into rules that libseccomp takes. */
#pragma once

#include <seccomp.h>

#include "libocispec/seccomp.h"

enum {
	SECCOMP_ARGUMENTS = 6
};

/* Matches when all of its conditions hold, and has at most one for each argument. */
struct seccomp_rule {
	struct strings names;
	uint32_t action;
	struct LIST(struct scmp_arg_cmp) conditions;
};

struct seccomp_profile {
	uint32_t default_action;
	struct LIST(uint32_t) architectures; /* besides our own, which is always in */
	struct LIST(struct seccomp_rule) rules;
	unsigned flags;
	bool notifies;
};

/*
 * Fills a zeroed `profile`. The spec leaves open how rules combine, so they do as under runc: one that
 * repeats the default action is dropped, the first without conditions beats all others for its call, and if
 * an entry tests one argument twice, any one of its conditions is enough.
 */
int seccomp_profile_read(struct seccomp_profile *profile, const struct oci_seccomp *seccomp);
