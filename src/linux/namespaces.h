/* linux.namespaces: which to create, which to join, and the settings that live in them. */
#pragma once

#include <sched.h>
#include <sys/types.h>

#include "libocispec/config.h"

enum {
	NAMESPACE_KINDS = 8
};

/* The members hold CLONE_NEW* flags. */
struct namespaces {
	int created;
	int joined; /* a path to a namespace that we are in already counts as neither */
	int fds[NAMESPACE_KINDS];
};

/* Opens those to be joined, and checks that each is of its kind. */
int namespaces_open(struct namespaces *namespaces, const struct oci_config *config);
void namespaces_close(struct namespaces *namespaces);

static inline bool namespaces_own(const struct namespaces *namespaces, int flag)
{
	return (namespaces->created | namespaces->joined) & flag;
}

/* A joined pid namespace takes effect for the caller's children. */
int namespaces_join(const struct namespaces *namespaces);

/* The kinds in which `pid` differs from us. */
int namespaces_of(pid_t pid, int *flags);

/* The two that clone cannot make well: the cgroup namespace follows the cgroup, and clocks need offsets
 * first. */
int namespaces_create_late(const struct namespaces *namespaces, const struct oci_config *config);

int namespaces_set_hostname(const struct oci_config *config);

/* The spec's names, for the features command. */
struct strings namespace_names(void);
