/* The kernel's descriptor-based mount calls. Only mount_new and mount_new_for record a message. */
#pragma once

#include <sys/mount.h>

#include "linux/mount/options.h"

/* A detached copy of the mount at `fd`, or of the whole tree there. */
int mount_clone(int fd, bool recursive);

/* A detached new file system. Each of `data` is one KEY or KEY=VALUE, and is never split further. */
int mount_new(const char *type, const char *source, struct strings data);

/* The same, for options that may be too long for fsconfig(2). Then the directory `target` is covered for a moment. */
int mount_new_for(int target, const char *type, const char *source, struct strings data);

int mount_attach(int mount, int target);
int mount_change(int mount, struct mount_attributes attributes, bool recursive);
int mount_propagate(int mount, struct mount_propagation propagation);

static inline int mount_make_read_only(int mount, bool recursive)
{
	return mount_change(mount, (struct mount_attributes){ .set = MOUNT_ATTR_RDONLY }, recursive);
}

/* Makes read-only every mount below `mount`, and leaves `mount` itself as it is. */
int mount_make_submounts_read_only(int mount);

/* Binds `source` on `target`, read-only all the way down. Flags such as nosuid stay as they are. */
int mount_bind_read_only(int source, int target);

/* Changes the options of the file system mounted at `mount`. */
int mount_reconfigure(int mount, struct strings data);

/* The id of the mount that `path` lies on. An empty `path` stands for the descriptor `at`. */
int mount_id(int at, const char *path, uint64_t *id);
