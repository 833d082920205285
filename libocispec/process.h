/* The "process" of runtime-spec 1.3, which is also the process.json of an exec. */
#pragma once

#include "libocispec/json.h"

struct oci_user {
	uint32_t uid, gid;
	opt_u32 umask;
	struct LIST(uint32_t) additional_gids;
	const char *username;
};

struct oci_capabilities {
	struct strings bounding, effective, inheritable, permitted, ambient;
};

struct oci_rlimit {
	const char *type;
	uint64_t soft, hard;
};

struct oci_console_size {
	uint64_t height, width;
};

struct oci_scheduler {
	const char *policy;
	int32_t nice, priority;
	struct strings flags;
	uint64_t runtime, deadline, period;
};

struct oci_io_priority {
	const char *class;
	int32_t priority;
};

struct oci_cpu_affinity {
	const char *initial, *final;
};

struct oci_process {
	bool terminal;
	struct oci_console_size *console_size;
	struct oci_user user;
	struct strings args;
	const char *command_line;
	struct strings env;
	const char *cwd;
	struct oci_capabilities *capabilities;
	struct LIST(struct oci_rlimit) rlimits;
	bool no_new_privileges;
	const char *apparmor_profile;
	const char *selinux_label;
	opt_i32 oom_score_adj;
	struct oci_scheduler *scheduler;
	struct oci_io_priority *io_priority;
	struct oci_cpu_affinity *exec_cpu_affinity;
};

extern const struct json_type oci_process_type;
