#include "cgroup/cgroup.h"
#include "libocispec/table.h"

static const struct json_field dir_fields[] = {
	JSON_FIELD(cgroup_dir, name, "name", .required = true),
	JSON_FIELD(cgroup_dir, path, "path", .required = true),
};
static const struct json_type dir_type = JSON_OBJECT(cgroup_dir, dir_fields);

static const struct json_field cgroup_fields[] = {
	JSON_FIELD_AS(cgroup, dirs, "dirs", JSON_LIST_OF(&dir_type)),
	JSON_FIELD(cgroup, owner, "owner"),
	JSON_FIELD(cgroup, unit, "unit"),
	JSON_FIELD(cgroup, slice, "slice"),
	JSON_FIELD(cgroup, manager, "manager"),
};
const struct json_type cgroup_type = JSON_OBJECT(cgroup, cgroup_fields);
