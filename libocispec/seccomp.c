#include "libocispec/seccomp.h"

#include "libocispec/table.h"

static const struct json_field syscall_arg_fields[] = {
	JSON_FIELD(oci_syscall_arg, index, "index", .required = true),
	JSON_FIELD(oci_syscall_arg, value, "value", .required = true),
	JSON_FIELD(oci_syscall_arg, value_two, "valueTwo"),
	JSON_FIELD(oci_syscall_arg, op, "op", .required = true),
};
static const struct json_type syscall_arg_type = JSON_OBJECT(oci_syscall_arg, syscall_arg_fields);

static const struct json_field syscall_fields[] = {
	JSON_FIELD(oci_syscall, names, "names", .required = true),
	JSON_FIELD(oci_syscall, action, "action", .required = true),
	JSON_FIELD(oci_syscall, errno_ret, "errnoRet"),
	JSON_FIELD_AS(oci_syscall, args, "args", JSON_LIST_OF(&syscall_arg_type)),
};
static const struct json_type syscall_type = JSON_OBJECT(oci_syscall, syscall_fields);

static const struct json_field seccomp_fields[] = {
	JSON_FIELD(oci_seccomp, default_action, "defaultAction", .required = true),
	JSON_FIELD(oci_seccomp, default_errno_ret, "defaultErrnoRet"),
	JSON_FIELD(oci_seccomp, architectures, "architectures"),
	JSON_FIELD(oci_seccomp, flags, "flags"),
	JSON_FIELD(oci_seccomp, listener_path, "listenerPath"),
	JSON_FIELD(oci_seccomp, listener_metadata, "listenerMetadata"),
	JSON_FIELD_AS(oci_seccomp, syscalls, "syscalls", JSON_LIST_OF(&syscall_type)),
};
const struct json_type oci_seccomp_type = JSON_OBJECT(oci_seccomp, seccomp_fields);
