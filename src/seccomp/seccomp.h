/* System call filters: compiled once, cached, and loaded as a search tree. */
#pragma once

#include <linux/filter.h>

#include "libocispec/config.h"

struct seccomp_filter {
	struct sock_fprog program; /* of length 0 if there is nothing to load */
	unsigned flags;
	bool notifies;
};

/*
 * Makes one filter of linux.seccomp and sandbox.syscall_guard. `cache` is a private directory that no
 * container can reach. A damaged entry is made anew, and a cache that cannot be written only costs time.
 */
int seccomp_prepare(struct seccomp_filter *filter, const struct oci_config *config, int cache);

/* Loads it into this process. *listener is the notify descriptor, or -1. */
int seccomp_install(const struct seccomp_filter *filter, int *listener);

/* The words of linux.seccomp that we know, for the features command. */
struct strings seccomp_action_names(void);
struct strings seccomp_operator_names(void);
struct strings seccomp_architecture_names(void);
struct strings seccomp_flag_names(void);

/* Those of the flags that the running kernel takes. */
struct strings seccomp_supported_flag_names(void);
