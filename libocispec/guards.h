/* The "guards" section of agentRunc. Every path is the host's and has no link in it, unless it says otherwise. */
#pragma once

#include "libocispec/json.h"

/* A mount of this type is served by agent-runc-view. Its source is a directory of a guarded tree. */
#define MOUNT_TYPE_VIEW "view"

/* The values of the four policy keys. */
struct oci_guard_globs {
	struct strings mask, unmask, protect, unprotect;
};

/* A project, or the git directory of one that is a worktree or a submodule. */
struct oci_guarded_tree {
	const char *path;
	const char *layer; /* takes the changes that are held, or is NULL if the sandbox cannot write */
	const char *state; /* the directory for what is remembered of the tree */
	uint32_t uid, gid; /* the owner, as whom its files are read and written */
};

struct oci_guards {
	struct LIST(struct oci_guarded_tree) trees;
	struct oci_guard_globs globs;
	struct strings git_configs; /* the user's and the system's, which may name hooks in every repository */
	const char *old_masks;      /* the directory in which version 0.1.0 marked each path that it had masked */

	/* For the view. */
	bool reviewed;     /* every change is held */
	uint32_t uid, gid; /* the sandbox's user, on the host */
	uint64_t disk;     /* the most bytes that it may add, or 0 */

	/* Without the view, guards are mounts. These files of the container's state directory are their sources. */
	struct json_map files;
};

extern const struct json_type oci_guards_type;

/* The outermost tree that is or holds a path, or NULL. */
const struct oci_guarded_tree *oci_guarded_tree_of(const struct oci_guards *guards, const char *path);
