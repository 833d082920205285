/* The parts of rule_guards. */
#pragma once

#include "policy/rules/rules.h"
#include "project/tree_scan.h"

/* guard_globs.c: the four keys' patterns. A host's path is translated, masked in the jail, or refused. */
int guard_globs(struct plan *plan, struct oci_guard_globs *globs);

/* guard_places.c: finds the trees, and gives each place where the sandbox could see one a mount of its own. */
int guard_find_trees(struct plan *plan);
int guard_mount_places(struct plan *plan);

/* The tree that a mount shows, or NULL. This holds once guard_mount_places has run. */
const struct oci_guarded_tree *guard_tree_shown_by(const struct plan *plan, const struct oci_mount *mount);

/* guard_mounts.c: without the view, covers each guarded file that the scan has found with a mount. */
int guard_with_mounts(struct plan *plan, struct tree_scan *scanned);
