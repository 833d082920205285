#include "libocispec/process.h"

#include "libocispec/table.h"

static const struct json_field user_fields[] = {
	JSON_FIELD(oci_user, uid, "uid", .always = true),
	JSON_FIELD(oci_user, gid, "gid", .always = true),
	JSON_FIELD(oci_user, umask, "umask"),
	JSON_FIELD_AS(oci_user, additional_gids, "additionalGids", JSON_LIST_OF(&json_u32)),
	JSON_FIELD(oci_user, username, "username"),
};
static const struct json_type user_type = JSON_OBJECT(oci_user, user_fields);

static const struct json_field capabilities_fields[] = {
	JSON_FIELD(oci_capabilities, bounding, "bounding"),       JSON_FIELD(oci_capabilities, effective, "effective"),
	JSON_FIELD(oci_capabilities, inheritable, "inheritable"), JSON_FIELD(oci_capabilities, permitted, "permitted"),
	JSON_FIELD(oci_capabilities, ambient, "ambient"),
};
static const struct json_type capabilities_type = JSON_OBJECT(oci_capabilities, capabilities_fields);

static const struct json_field rlimit_fields[] = {
	JSON_FIELD(oci_rlimit, type, "type", .required = true),
	JSON_FIELD(oci_rlimit, soft, "soft", .required = true),
	JSON_FIELD(oci_rlimit, hard, "hard", .required = true),
};
static const struct json_type rlimit_type = JSON_OBJECT(oci_rlimit, rlimit_fields);

static const struct json_field console_size_fields[] = {
	JSON_FIELD(oci_console_size, height, "height", .required = true),
	JSON_FIELD(oci_console_size, width, "width", .required = true),
};
static const struct json_type console_size_type = JSON_OBJECT(oci_console_size, console_size_fields);

static const struct json_field scheduler_fields[] = {
	JSON_FIELD(oci_scheduler, policy, "policy", .required = true),
	JSON_FIELD(oci_scheduler, nice, "nice"),
	JSON_FIELD(oci_scheduler, priority, "priority"),
	JSON_FIELD(oci_scheduler, flags, "flags"),
	JSON_FIELD(oci_scheduler, runtime, "runtime"),
	JSON_FIELD(oci_scheduler, deadline, "deadline"),
	JSON_FIELD(oci_scheduler, period, "period"),
};
static const struct json_type scheduler_type = JSON_OBJECT(oci_scheduler, scheduler_fields);

static const struct json_field io_priority_fields[] = {
	JSON_FIELD(oci_io_priority, class, "class", .required = true),
	JSON_FIELD(oci_io_priority, priority, "priority", .always = true),
};
static const struct json_type io_priority_type = JSON_OBJECT(oci_io_priority, io_priority_fields);

static const struct json_field cpu_affinity_fields[] = {
	JSON_FIELD(oci_cpu_affinity, initial, "initial"),
	JSON_FIELD(oci_cpu_affinity, final, "final"),
};
static const struct json_type cpu_affinity_type = JSON_OBJECT(oci_cpu_affinity, cpu_affinity_fields);

static const struct json_field process_fields[] = {
	JSON_FIELD(oci_process, terminal, "terminal"),
	JSON_FIELD_AS(oci_process, console_size, "consoleSize", JSON_POINTER_TO(&console_size_type)),
	JSON_FIELD_AS(oci_process, user, "user", &user_type, .always = true),
	JSON_FIELD(oci_process, args, "args"),
	JSON_FIELD(oci_process, command_line, "commandLine"),
	JSON_FIELD(oci_process, env, "env"),
	JSON_FIELD(oci_process, cwd, "cwd", .required = true),
	JSON_FIELD_AS(oci_process, capabilities, "capabilities", JSON_POINTER_TO(&capabilities_type)),
	JSON_FIELD_AS(oci_process, rlimits, "rlimits", JSON_LIST_OF(&rlimit_type)),
	JSON_FIELD(oci_process, no_new_privileges, "noNewPrivileges"),
	JSON_FIELD(oci_process, apparmor_profile, "apparmorProfile"),
	JSON_FIELD(oci_process, selinux_label, "selinuxLabel"),
	JSON_FIELD(oci_process, oom_score_adj, "oomScoreAdj"),
	JSON_FIELD_AS(oci_process, scheduler, "scheduler", JSON_POINTER_TO(&scheduler_type)),
	JSON_FIELD_AS(oci_process, io_priority, "ioPriority", JSON_POINTER_TO(&io_priority_type)),
	JSON_FIELD_AS(oci_process, exec_cpu_affinity, "execCPUAffinity", JSON_POINTER_TO(&cpu_affinity_type)),
};
const struct json_type oci_process_type = JSON_OBJECT(oci_process, process_fields);
