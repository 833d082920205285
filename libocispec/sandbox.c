#include "libocispec/sandbox.h"

#include "libocispec/table.h"

static const struct json_field landlock_fields[] = {
	JSON_FIELD(oci_landlock, read_only, "readOnly"),
	JSON_FIELD(oci_landlock, writable, "writable"),
	JSON_FIELD(oci_landlock, own_abstract_sockets, "ownAbstractSockets"),
};
static const struct json_type landlock_type = JSON_OBJECT(oci_landlock, landlock_fields);

static const struct json_field sandbox_fields[] = {
	JSON_FIELD(oci_sandbox, profile, "profile"),
	JSON_FIELD(oci_sandbox, confine, "confine"),
	JSON_FIELD(oci_sandbox, capabilities, "capabilities"),
	JSON_FIELD(oci_sandbox, notices, "notices"),
	JSON_FIELD(oci_sandbox, replaced_env, "replacedEnv"),
	JSON_FIELD(oci_sandbox, syscall_guard, "syscallGuard"),
	JSON_FIELD(oci_sandbox, nested, "nested"),
	JSON_FIELD(oci_sandbox, setgid_directories, "setgidDirectories"),
	JSON_FIELD(oci_sandbox, default_pids, "defaultPids"),
	JSON_FIELD(oci_sandbox, firewall, "firewall"),
	JSON_FIELD_AS(oci_sandbox, gateway, "gateway", JSON_POINTER_TO(&oci_gateway_type)),
	JSON_FIELD_AS(oci_sandbox, landlock, "landlock", JSON_POINTER_TO(&landlock_type)),
	JSON_FIELD(oci_sandbox, init, "init"),
	JSON_FIELD_AS(oci_sandbox, guards, "guards", &oci_guards_type),
	JSON_FIELD(oci_sandbox, audit.directory, "audit"),
};
const struct json_type oci_sandbox_type = JSON_OBJECT(oci_sandbox, sandbox_fields);
