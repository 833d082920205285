#include "libocispec/guards.h"

#include "libocispec/table.h"
#include "util/path.h"

static const struct json_field tree_fields[] = {
	JSON_FIELD(oci_guarded_tree, path, "path", .required = true),
	JSON_FIELD(oci_guarded_tree, layer, "layer"),
	JSON_FIELD(oci_guarded_tree, state, "state"),
	JSON_FIELD(oci_guarded_tree, uid, "uid"),
	JSON_FIELD(oci_guarded_tree, gid, "gid"),
};
static const struct json_type tree_type = JSON_OBJECT(oci_guarded_tree, tree_fields);

/* A config that version 0.1.0 saved has the keys "trees" and "gitConfigs" with other types, so those are avoided. */
static const struct json_field guards_fields[] = {
	JSON_FIELD_AS(oci_guards, trees, "guardedTrees", JSON_LIST_OF(&tree_type)),
	JSON_FIELD(oci_guards, globs.mask, "mask"),
	JSON_FIELD(oci_guards, globs.unmask, "unmask"),
	JSON_FIELD(oci_guards, globs.protect, "protect"),
	JSON_FIELD(oci_guards, globs.unprotect, "unprotect"),
	JSON_FIELD(oci_guards, git_configs, "gitConfigFiles"),
	JSON_FIELD(oci_guards, old_masks, "oldMasks"),
	JSON_FIELD(oci_guards, reviewed, "reviewed"),
	JSON_FIELD(oci_guards, uid, "uid"),
	JSON_FIELD(oci_guards, gid, "gid"),
	JSON_FIELD(oci_guards, disk, "disk"),
	JSON_FIELD(oci_guards, files, "files"),
};
const struct json_type oci_guards_type = JSON_OBJECT(oci_guards, guards_fields);

const struct oci_guarded_tree *oci_guarded_tree_of(const struct oci_guards *guards, const char *path)
{
	const struct oci_guarded_tree *found = NULL;

	list_each (tree, guards->trees)
		if (path_below(path, tree->path) && (!found || path_below(found->path, tree->path)))
			found = tree;
	return found;
}
