/*
 * A sandbox runs under the engine's seccomp profile, or under the built-in allowlist if the engine sent none, and
 * under the deny list in both cases. This file also decides what a sandbox may do with setuid and setgid bits.
 */
#include <sys/statvfs.h>

#include "linux/id_map.h"
#include "linux/mount/options.h"
#include "policy/rules/rules.h"
#include "policy/rules/syscall_allowlist.h"
#include "util/look.h"
#include "util/text.h"

/* What is true of at least one of the host's directories that the sandbox can write. */
struct writable_directories {
	bool has_setgid_bit;
	bool honours_setuid;
};

static int inspect_writable_directories(const struct oci_config *config, struct writable_directories *found)
{
	list_each (mount, config->mounts) {
		struct statvfs file_system;
		struct stat status;

		if (!mount->source || !mount_is_bind(mount) || mount_is_read_only(mount))
			continue;

		int exists = look_status(AT_FDCWD, mount->source, &status, 0);
		if (exists < 0)
			return -1;
		if (exists && !S_ISDIR(status.st_mode))
			continue;

		/* A source that does not exist yet is a directory that the start will create. */
		if (!exists || statvfs(mount->source, &file_system) < 0 || !(file_system.f_flag & ST_NOSUID))
			found->honours_setuid = true;
		if (exists && (status.st_mode & S_ISGID))
			found->has_setgid_bit = true;
	}
	return 0;
}

static void withhold_fsetid(struct oci_capabilities *capabilities)
{
	struct strings others = { 0 };

	list_each (name, capabilities->bounding)
		if (!streq(*name, "CAP_FSETID"))
			list_push(&others, *name);
	capabilities->bounding = others;
}

int rule_set_id_bits(struct plan *plan)
{
	const struct policy *policy = plan->policy;
	struct oci_config *config = plan->config;
	struct oci_capabilities *granted = config->process->capabilities;
	struct writable_directories directories = { 0 };

	if (inspect_writable_directories(config, &directories) < 0)
		return -1;

	/*
	 * Services that are granted FSETID make setgid directories of their own. Below a setgid directory, cp -a, tar
	 * and even chmod u+w pass that bit to chmod. A filter cannot tell a directory from a file, so it permits both.
	 */
	bool fsetid = granted && strings_contain(granted->bounding, "CAP_FSETID") &&
		      settings_find(plan->capabilities, "CAP_FSETID");
	config->sandbox.syscalls.setgid_directories = fsetid || directories.has_setgid_bit;
	if (config->sandbox.syscalls.setgid_directories)
		changes_add(plan->changes, "syscalls", policy->layer, "chmod may set the setgid bit, since %s",
			    fsetid ? "CAP_FSETID is granted" : "a writable directory has it");

	/*
	 * openat2 can create an empty setuid file. Writing to that file clears the bit, unless the writer has FSETID
	 * in the host's own user namespace.
	 */
	if (fsetid && directories.honours_setuid && !config->linux.uid_mappings.count && !id_map_in_user_namespace()) {
		withhold_fsetid(granted);
		changes_add(plan->changes, "capabilities", policy->layer,
			    "CAP_FSETID is dropped, since it could leave a setuid program in a directory of the host");
	}
	return 0;
}

int rule_syscalls(struct plan *plan)
{
	const struct policy *policy = plan->policy;
	struct oci_config *config = plan->config;
	bool nested = policy->nested.number && !plan->runs_qemu;

	if (!config->linux.seccomp) {
		config->linux.seccomp = syscall_allowlist(nested);
		changes_add(plan->changes, "syscalls", policy->layer,
			    "system calls are limited to the built-in allowlist");
	}

	config->sandbox.syscalls.deny_list = true;
	config->sandbox.syscalls.nested = nested;
	changes_add(plan->changes, "syscalls", policy->layer,
		    "no keyrings, bpf, io_uring, userfaultfd, perf events, terminal injection, setuid modes or exotic "
		    "sockets");
	changes_add(plan->changes, "nested", policy->nested.layer, "user namespaces are %s",
		    nested ? "permitted" : "denied");
	return 0;
}
