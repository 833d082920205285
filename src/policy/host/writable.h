/*
 * The one answer to "can the sandbox write here?". The host must not run a program, trust a file or follow a link that
 * a sandbox could have written. A set of writable paths is a list of the host's real paths.
 */
#pragma once

#include "libocispec/config.h"
#include "policy/host/host.h"
#include "policy/settings.h"

/*
 * Adds the projects and what the key `rw` lists. A read-only project counts, since an earlier run may have written it.
 */
int writable_by_policy(const struct policy *policy, struct strings *writable);

/* Adds the sources of the writable binds among `mounts`. */
int writable_by_mounts(struct oci_mounts mounts, struct strings *writable);

/* How a sandbox can affect one path. Each member is the writable path that lets it, or NULL. */
struct write_access {
	const char *file;   /* holds the file that the path leads to */
	const char *link;   /* holds a link on the way */
	const char *escape; /* holds a link on the way but not the file, so the sandbox could have chosen any file */
};

struct write_access write_access_to(struct strings writable, const struct host_path *path);

/* Whether the sandbox can change what is found at `path`, by writing the file or by redirecting a link. */
bool write_access_any(struct strings writable, const struct host_path *path);
