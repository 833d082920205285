/* Which devices a container may use. Private to src/cgroup. */
#pragma once

#include <linux/bpf.h>

#include "cgroup/cgroup.h"

enum {
	DEVICE_ANY = -1,
	DEVICE_ACCESS_ALL = BPF_DEVCG_ACC_READ | BPF_DEVCG_ACC_WRITE | BPF_DEVCG_ACC_MKNOD,
	DEVICE_RULES_MAX = 2048,
};

struct device_rule {
	bool allow;
	char type;            /* 'b' or 'c' */
	int32_t major, minor; /* or DEVICE_ANY */
	int32_t access;       /* BPF_DEVCG_ACC_* */
};

/* For each kind of access, the last rule that matches decides. */
struct device_policy {
	bool allow_by_default;
	struct LIST(struct device_rule) rules;
};

/* Checks the rules, and keeps only those that make a difference. A device that no rule allows is denied. */
int devices_fold(struct oci_device_rules rules, struct device_policy *policy);

/* The rule's access as letters, such as "rw". */
const char *devices_access_text(const struct device_rule *rule);

/* The policy as a program of type BPF_PROG_TYPE_CGROUP_DEVICE. */
struct device_program LIST(struct bpf_insn);
struct device_program devices_compile(const struct device_policy *policy);

/* Enforce the policy on the cgroup directory `path`. */
int devices_apply_v1(const char *path, const struct device_policy *policy);
int devices_apply_v2(const char *path, const struct device_policy *policy);
