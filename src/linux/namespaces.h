/*
 * linux.namespaces: creating and joining a container's namespaces, and setting the host name and sysctls in them.
 *
 * A namespace to join is opened and checked before any process is started, and is joined by its descriptor, so a path
 * that changes meanwhile cannot lead to another namespace. A path to one of the runtime's own namespaces does not make
 * that namespace the container's, so no sysctl or host name of the container can reach the host through it.
 */
#pragma once

#include <sched.h>

#include "libocispec/config.h"

enum {
	NAMESPACE_KINDS = 8
};

/* `created` and `joined` hold CLONE_NEW* flags. A namespace that the runtime is in already is in neither. */
struct namespaces {
	int created;
	int joined;
	int fds[NAMESPACE_KINDS];
};

/* Opens the namespaces that the config names by path, and checks that each has the type that the config gives. */
int namespaces_open(struct namespaces *namespaces, const struct oci_config *config);

/* Opens, for joining, each namespace of `pid` that the runtime is not in. */
int namespaces_open_of(struct namespaces *namespaces, pid_t pid);
void namespaces_close(struct namespaces *namespaces);

/* Tells whether the container has a namespace of this type that is not the runtime's. */
static inline bool namespaces_own(const struct namespaces *namespaces, int flag)
{
	return (namespaces->created | namespaces->joined) & flag;
}

/*
 * Entering the namespaces takes three steps. First the intermediate process joins existing ones, since joining a pid
 * namespace affects only a process's children. Then its clone creates most of the new ones. Last, the child enters
 * the cgroup namespace, which it must do after entering its cgroup, and the time namespace, which only a process that
 * shares no memory can enter.
 */
int namespaces_join(const struct namespaces *namespaces);
int namespaces_for_clone(const struct namespaces *namespaces);
int namespaces_finish(const struct namespaces *namespaces, const struct oci_config *config);

/* Records why the clone has just failed, and what the user can do about it. Returns -1. */
int namespaces_explain_failure(const struct namespaces *namespaces);

int namespaces_set_hostname(const struct oci_config *config);

/* Refuses a key of linux.sysctl unless it belongs to one of the container's own namespaces. */
int sysctl_check(struct json_map values, const struct namespaces *namespaces);

/* Sets the values. Call it inside the container's namespaces. */
int sysctl_apply(struct json_map values);

/* Lists the spec's names for the types of namespace, for the features command. */
struct strings namespace_names(void);
