#include "libocispec/info.h"

#include "libocispec/table.h"

static const struct json_field setting_fields[] = {
	JSON_FIELD(oci_setting, key, "key", .required = true),
	JSON_FIELD(oci_setting, value, "value", .required = true),
	JSON_FIELD(oci_setting, layer, "layer", .required = true),
};
static const struct json_type setting_type = JSON_OBJECT(oci_setting, setting_fields);

/* A saved config leaves the settings to the file. */
static const struct json_field info_fields[] = {
	JSON_FIELD(oci_info, project, "project"),
	JSON_FIELD(oci_info, destination, "destination"),
	JSON_FIELD(oci_info, mcp_server, "mcpServer"),
	JSON_FIELD(oci_info, mounted, "mounted"),
};
const struct json_type oci_info_type = JSON_OBJECT(oci_info, info_fields);

static const struct json_field file_fields[] = {
	JSON_FIELD(oci_info_file, name, "name"),
	JSON_FIELD_AS(oci_info_file, info, "info", &oci_info_type),
	JSON_FIELD_AS(oci_info_file, info.settings, "settings", JSON_LIST_OF(&setting_type)),
	JSON_FIELD(oci_info_file, places, "places"),
	JSON_FIELD(oci_info_file, globs.mask, "mask"),
	JSON_FIELD(oci_info_file, globs.unmask, "unmask"),
	JSON_FIELD(oci_info_file, globs.protect, "protect"),
	JSON_FIELD(oci_info_file, globs.unprotect, "unprotect"),
	JSON_FIELD(oci_info_file, git_configs, "gitConfigs"),
	JSON_FIELD(oci_info_file, tree_state, "treeState"),
	JSON_FIELD_AS(oci_info_file, rules, "rules", &oci_egress_rules_type),
};
const struct json_type oci_info_file_type = JSON_OBJECT(oci_info_file, file_fields);
