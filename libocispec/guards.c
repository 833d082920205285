#include "libocispec/guards.h"

#include "libocispec/table.h"

static const struct json_field guards_fields[] = {
	JSON_FIELD(oci_guards, trees, "trees"),
	JSON_FIELD(oci_guards, projects, "projects"),
	JSON_FIELD(oci_guards, frozen, "frozen"),
	JSON_FIELD(oci_guards, globs.mask, "mask"),
	JSON_FIELD(oci_guards, globs.unmask, "unmask"),
	JSON_FIELD(oci_guards, globs.protect, "protect"),
	JSON_FIELD(oci_guards, globs.unprotect, "unprotect"),
	JSON_FIELD(oci_guards, views, "views"),
	JSON_FIELD(oci_guards, pinned, "pinned"),
	JSON_FIELD(oci_guards, read_only, "readOnly"),
	JSON_FIELD(oci_guards, masked, "masked"),
	JSON_FIELD(oci_guards, store, "store"),
	JSON_FIELD(oci_guards, reviewed, "reviewed"),
	JSON_FIELD(oci_guards, git_configs, "gitConfigs"),
	JSON_FIELD(oci_guards, git_excludes, "gitExcludes"),
	JSON_FIELD(oci_guards, absent, "absent"),
};
const struct json_type oci_guards_type = JSON_OBJECT(oci_guards, guards_fields);
