/* Editing a config's list of mounts, for the rules. Paths are clean, and so is each destination. */
#pragma once

#include "policy/rules/rules.h"

enum {
	HOME_MODE = 0700
};

/* Adds a mount just after the one that it lies in, so that it hides none that lies in it. */
struct oci_mount *mounts_insert(struct oci_mounts *mounts, struct oci_mount mount);

/* The mount that `path` ends up in, or NULL for the root. */
struct oci_mount *mounts_covering(struct oci_mounts mounts, const char *path);

/* The topmost mount on `path` itself, or NULL. */
struct oci_mount *mounts_at(struct oci_mounts mounts, const char *path);

/* With all that is mounted below it. Returns whether it was writable. */
bool mount_make_read_only(struct oci_mount *mount);

/* A bind of a real path, with no setuid programs. */
struct oci_mount mount_bind(const char *source, const char *destination, bool writable);

/* Scratch space of the policy's size, which belongs to the process's user. */
struct oci_mount mount_scratch(const struct plan *plan, const char *destination, mode_t mode);

/* Refuses a source that a sandbox may have redirected with a link, in a directory that it could write. */
int mount_check_links(const struct policy *policy, const struct host_path *source);
