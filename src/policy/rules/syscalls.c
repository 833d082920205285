/* The engine's filter, or our allowlist where it sent none, and our own denials on top of either. */
#include <sys/stat.h>

#include "linux/mount/options.h"
#include "policy/rules/rules.h"
#include "policy/rules/syscall_allowlist.h"

/*
 * Below a setgid directory, cp -a, tar and even chmod u+w hand its bit to chmod, and a filter cannot tell
 * a directory from a file. Anywhere else, ordinary work does without the bit.
 */
static bool writes_setgid_directory(const struct oci_config *config)
{
	struct stat status;

	list_each (mount, config->mounts)
		if (mount->source && mount_is_bind(mount) && !mount_is_read_only(mount) &&
		    stat(mount->source, &status) == 0 && S_ISDIR(status.st_mode) && (status.st_mode & S_ISGID))
			return true;
	return false;
}

int rule_syscalls(struct plan *plan)
{
	const struct policy *policy = plan->policy;
	struct oci_config *config = plan->config;
	bool nested = policy->nested.number;

	if (!config->linux.seccomp) {
		config->linux.seccomp = syscall_allowlist(nested);
		changes_add(plan->changes, "syscalls", policy->layer,
			    "system calls are limited to the built-in allowlist");
	}

	config->sandbox.syscall_guard = true;
	config->sandbox.nested = nested;
	changes_add(plan->changes, "syscalls", policy->layer,
		    "no keyrings, bpf, io_uring, userfaultfd, perf events, terminal injection, setuid modes or exotic "
		    "sockets");

	/* Services make setgid directories of their own, and FSETID is the capability for that. */
	bool fsetid = strings_contain(config->sandbox.capabilities, "CAP_FSETID");
	config->sandbox.setgid_directories = fsetid || writes_setgid_directory(config);
	if (config->sandbox.setgid_directories)
		changes_add(plan->changes, "syscalls", policy->layer, "chmod may set the setgid bit, since %s",
			    fsetid ? "CAP_FSETID is kept" : "a writable directory has it");
	changes_add(plan->changes, "nested", policy->nested.layer, "user namespaces are %s",
		    nested ? "permitted, and so is openat2, which can create a setuid file" : "denied");
	return 0;
}
