#include "libocispec/state.h"

#include "libocispec/table.h"

static const struct json_field state_fields[] = {
	JSON_FIELD(oci_state, oci_version, "ociVersion", .required = true),
	JSON_FIELD(oci_state, id, "id", .required = true),
	JSON_FIELD(oci_state, pid, "pid", .always = true),
	JSON_FIELD(oci_state, status, "status", .required = true),
	JSON_FIELD(oci_state, bundle, "bundle", .required = true),
	JSON_FIELD(oci_state, rootfs, "rootfs"),
	JSON_FIELD(oci_state, created, "created"),
	JSON_FIELD(oci_state, annotations, "annotations"),
	JSON_FIELD(oci_state, owner, "owner"),
};
const struct json_type oci_state_type = JSON_OBJECT(oci_state, state_fields);

static const struct json_field process_state_fields[] = {
	JSON_FIELD(oci_process_state, oci_version, "ociVersion", .required = true),
	JSON_FIELD(oci_process_state, fds, "fds", .always = true),
	JSON_FIELD(oci_process_state, pid, "pid", .required = true),
	JSON_FIELD(oci_process_state, metadata, "metadata"),
	JSON_FIELD_AS(oci_process_state, state, "state", &oci_state_type, .required = true),
};
const struct json_type oci_process_state_type = JSON_OBJECT(oci_process_state, process_state_fields);
