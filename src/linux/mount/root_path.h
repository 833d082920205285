/*
 * Paths inside a container's root, where the image controls every link. The kernel resolves each as
 * if the root were "/", and callers get a descriptor that is never turned back into a path
 * (CVE-2021-30465, CVE-2024-45310, CVE-2025-24965).
 */
#pragma once

#include "util/common.h"

struct root {
	int fd;

	/*
	 * Under a confined root, a link can lead to a new file only on the container's own mounts, which are listed
	 * here. So an image cannot have us create anything in a directory bound from the host.
	 */
	bool confined;
	struct LIST(uint64_t) own_mounts;
};

/* These two leave the message to the caller. The second fails with ELOOP at any link. */
int root_path_open(int root, const char *path, int flags);
int root_path_open_plain(int root, const char *path, int flags);

/*
 * Opens `path` with O_PATH, first creating it and its parents if they are missing. `type` is S_IFDIR
 * or S_IFREG. A dangling link has its target created.
 */
int root_path_create(const struct root *root, const char *path, mode_t type);

/* The same for the directory in which the caller is about to create `path`. */
int root_path_create_parent(const struct root *root, const char *path);

/* Creates a link at `path`, unless something is there already. */
int root_path_link(const struct root *root, const char *path, const char *target);

/* Notes that `mount` is the container's own, and shows no directory of the host. */
int root_add_own_mount(struct root *root, int mount);

/* Whether `fd` lies on such a mount. This is always false unless the root is confined. */
bool root_is_own(const struct root *root, int fd);
