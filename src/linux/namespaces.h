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

/* Opens, to be joined, each namespace of `pid` that is not ours. */
int namespaces_open_of(struct namespaces *namespaces, pid_t pid);
void namespaces_close(struct namespaces *namespaces);

static inline bool namespaces_own(const struct namespaces *namespaces, int flag)
{
	return (namespaces->created | namespaces->joined) & flag;
}

/*
 * Entering takes three steps. The go-between joins, since a pid namespace takes effect only for its
 * children. Its clone creates most of the rest. The child finishes with the cgroup namespace, which must
 * follow the cgroup, and the time namespace, which takes a process with memory of its own.
 */
int namespaces_join(const struct namespaces *namespaces);
int namespaces_for_clone(const struct namespaces *namespaces);
int namespaces_finish(const struct namespaces *namespaces, const struct oci_config *config);

/* Records why the clone has just failed, and what the user can do about it. Returns -1. */
int namespaces_explain_failure(const struct namespaces *namespaces);

int namespaces_set_hostname(const struct oci_config *config);

/* The spec's names, for the features command. */
struct strings namespace_names(void);
