/* The "linux.seccomp" of runtime-spec 1.3. */
#pragma once

#include "libocispec/json.h"

struct oci_syscall_arg {
	uint32_t index;
	uint64_t value, value_two;
	const char *op;
};

struct oci_syscall {
	struct strings names;
	const char *action;
	opt_u32 errno_ret;
	struct LIST(struct oci_syscall_arg) args;
};

struct oci_seccomp {
	const char *default_action;
	opt_u32 default_errno_ret;
	struct strings architectures;
	struct strings flags;
	const char *listener_path, *listener_metadata;
	struct LIST(struct oci_syscall) syscalls;
};

extern const struct json_type oci_seccomp_type;
