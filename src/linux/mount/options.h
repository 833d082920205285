/*
 * A mount's option strings, sorted into what each kernel call takes.
 *
 * Beyond the spec there are a few types and options, which the policy uses:
 *
 *   type "scratch"    A writable layer over the host directory `source` or, with no source, over what
 *                     the root has at the destination. It takes size=, mode=, uid= and gid=, and is
 *                     dropped at exit. With x-layer=DIR it is kept in DIR/upper and DIR/work instead,
 *                     and then it can be id-mapped if it has a source.
 *   x-resolved        The source is a path with no links in it, as the policy checked it. A link fails.
 *   x-existing        Never create the destination; leave the mount out if it is missing.
 *   x-nofollow        Never follow a link in the destination; one fails.
 *   x-watched         The runtime gets the directory that takes what is written to this tmpfs or scratch.
 *   type "text"       A file that holds the text `source`; see made_file.h.
 *   type "copy"       The same, with what the host file `source` holds.
 *   type "symlink"    No mount, but a link at the destination that points to `source`.
 *
 * A mount on "/" becomes the root.
 */
#pragma once

#include <stdint.h>

#include "libocispec/config.h"

/* MOUNT_ATTR_* bits. */
struct mount_attributes {
	uint64_t set, clear;
};

enum mount_trait {
	MOUNT_BIND = 1 << 0,
	MOUNT_RECURSIVE = 1 << 1,
	MOUNT_REMOUNT = 1 << 2,
	MOUNT_COPY_UP = 1 << 3,
	MOUNT_IDMAP = 1 << 4,
	MOUNT_IDMAP_RECURSIVE = 1 << 5,
	MOUNT_RESOLVED = 1 << 6,
	MOUNT_EXISTING = 1 << 7,
	MOUNT_NOFOLLOW = 1 << 8,
	MOUNT_WATCHED = 1 << 9,
};

struct mount_propagation {
	uint64_t kind; /* MS_PRIVATE or the like */
	bool recursive;
};

struct mount_options {
	unsigned traits;
	struct mount_attributes top;  /* of the mount itself */
	struct mount_attributes tree; /* of it and all below it */
	struct LIST(struct mount_propagation) propagation;
	struct strings data; /* for the file system */
	const char *layer;
};

/* Every string is either known or the file system's own, so this cannot fail. */
struct mount_options mount_options_parse(const struct oci_mount *mount);

bool mount_is_bind(const struct oci_mount *mount);
bool mount_is_read_only(const struct oci_mount *mount);
bool mount_is_made_file(const struct oci_mount *mount);

/* Reads "rprivate" and the like. */
bool mount_propagation_parse(const char *name, struct mount_propagation *propagation);

/* The options that we know, for the features command. */
struct strings mount_option_names(void);
