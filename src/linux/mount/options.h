/*
 * A mount's option strings, sorted into what each kernel call takes.
 *
 * The policy uses a few types and options that the OCI specification does not have:
 *
 *   type "scratch"     Scratch space (scratch.h) over the host directory `source` or, with no source, over what the
 *                      root has at the destination. It takes size=, nr_inodes=, mode=, uid= and gid=, and its
 *                      writes are dropped at exit.
 *   type "text"        A file that holds the text `source`; see made_file.h.
 *   type "copy"        The same, with what the host file `source` holds.
 *   type "symlink"     No mount, but a link at the destination that points to `source`.
 *   x-layer=DIR        Scratch space keeps its writes in DIR/upper. It can then be id-mapped, if it has a source.
 *   x-resolved         The source had no link in it when the policy checked it, so a link there now is an error.
 *   x-nofollow         A link anywhere in the destination is an error.
 *   x-read-only-later  The mount becomes read-only only after the mount points in it have been created.
 *   x-watched          The runtime is sent the directory that takes the writes to this tmpfs or scratch space.
 *
 * A mount on "/" becomes the root.
 */
#pragma once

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
	MOUNT_READ_ONLY_LATER = 1 << 7,
	MOUNT_NOFOLLOW = 1 << 8,
	MOUNT_WATCHED = 1 << 9,
	MOUNT_SOURCE_NOFOLLOW = 1 << 10,      /* if the source is a link, that link itself is meant */
	MOUNT_DESTINATION_NOFOLLOW = 1 << 11, /* if the destination is a link, that link itself is covered */
	MOUNT_COPY_SYMLINK = 1 << 12,         /* if the source is a link, it is copied and nothing is mounted */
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
	const char *layer;   /* the value of x-layer= */
};

/* Every string is either known or the file system's own, so this cannot fail. */
struct mount_options mount_options_parse(const struct oci_mount *mount);

/* Refuses an option that this kind of mount cannot honour. One that no runtime applies is only added to `ignored`. */
int mount_options_check(const struct oci_mount *mount, struct strings *ignored);

/* The options that cap a tmpfs at `bytes`. They cap its files too, since even an empty file takes kernel memory. */
struct strings mount_tmpfs_caps(uint64_t bytes);

bool mount_is_bind(const struct oci_mount *mount);
bool mount_is_read_only(const struct oci_mount *mount);
bool mount_is_made_file(const struct oci_mount *mount);

/* Reads "rprivate" and the like. */
bool mount_propagation_parse(const char *name, struct mount_propagation *propagation);

/* The options that we know, for the features command. */
struct strings mount_option_names(void);
