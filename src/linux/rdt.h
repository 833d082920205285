/* linux.intelRdt: a class of service, and a monitoring group, in the resctrl file system. */
#pragma once

#include "libocispec/config.h"

/* The directories that are the container's own, to be removed with it. Either may be NULL. */
struct rdt {
	const char *group, *monitor;
};

/* Decides on the directories, and changes nothing. */
int rdt_plan(struct rdt *own, const struct oci_intel_rdt *asked, const char *id);

/* These create the directories, move a process into them, and remove those that are the container's own. */
int rdt_create(const struct oci_intel_rdt *asked, const char *id);
int rdt_admit(const struct oci_intel_rdt *asked, const char *id, pid_t pid);
int rdt_remove(const struct rdt *own);
